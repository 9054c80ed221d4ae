// A wallet extension for tests. The page finds it by EIP-6963; its key stays here, and it really signs.
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { rpc } from "../rig/programs.mjs";

const SANDBOX_CHAIN = "0x7a69";
const GWEI = 1_000_000_000n;

export const refusal = (code, message = "Refused.") => Object.assign(new Error(message), { code });

/** Runs in each page. */
function announce() {
  const listeners = [];
  globalThis.changeAccounts = (accounts) => listeners.map((listener) => listener(accounts));
  const provider = {
    on: (event, listener) => event === "accountsChanged" && listeners.push(listener),
    async request(call) {
      const { result, error } = await globalThis.askTestWallet(call);
      if (error) throw error;
      return result;
    },
  };
  const icon =
    "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><circle cx='10' cy='10' r='9' fill='orange'/></svg>";
  const info = { uuid: crypto.randomUUID?.(), name: "Test Wallet", icon, rdns: "test.wallet" };
  addEventListener("eip6963:requestProvider", () => {
    dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail: { info, provider } }));
  });
}

export class TestWallet {
  key = generatePrivateKey();
  signer = privateKeyToAccount(this.key);
  /** Every request to send, in order. */
  prompts = [];
  /** Stands for the owner at each prompt, counted from 1: it may wait, change the market, or throw a refusal. */
  atPrompt = async (_count) => {};
  /** The last transaction signed. */
  last = null;
  addedChain = null;
  staysOnItsChain = false;
  isSafe = false;
  /** It keeps the calls before one that fails, and still reports the batch as confirmed. */
  breaksBatches = false;
  #isConnected = false;
  #batches = new Map();

  /** `atomic` is its EIP-5792 status, if it has one. It starts on another chain, and does not know the sandbox's. */
  constructor(sandboxUrl, { atomic, nodeUrl = sandboxUrl } = {}) {
    Object.assign(this, { sandboxUrl, nodeUrl, atomic, chainId: "0x1", selected: this.signer.address });
  }

  get address() {
    return this.signer.address.toLowerCase();
  }

  async install(page) {
    await rpc(this.sandboxUrl, "sandbox_fund", [this.address, "100000000000"]);
    await page.context().exposeFunction("askTestWallet", ({ method, params = [] }) =>
      this.#answer(method, params).then(
        (result) => ({ result }),
        ({ code = -32603, message }) => ({ error: { code, message } }),
      ),
    );
    await page.context().addInitScript(announce);
    return this;
  }

  async select(page, address) {
    this.selected = address;
    await page.evaluate((address) => changeAccounts([address]), address);
  }

  /** How many of its transactions the chain holds. */
  async mined() {
    return Number(await rpc(this.sandboxUrl, "eth_getTransactionCount", [this.address, "latest"]));
  }

  /** Signs and broadcasts. */
  async send({ from = this.address, to, data, gas, nonce, tip = GWEI }) {
    const node = (method, ...params) => rpc(this.sandboxUrl, method, params);
    this.last = {
      to,
      data,
      nonce: Number(nonce ?? (await node("eth_getTransactionCount", from, "pending"))),
      gas: BigInt(gas ?? (await node("eth_estimateGas", { from, to, data }))),
    };
    const fees = { maxFeePerGas: 2n * tip, maxPriorityFeePerGas: tip };
    const raw = await this.signer.signTransaction({ ...this.last, ...fees, chainId: Number(SANDBOX_CHAIN) });
    return node("eth_sendRawTransaction", raw);
  }

  speedUp() {
    return this.send({ ...this.last, tip: 2n * GWEI });
  }

  cancel() {
    return this.send({ to: this.address, nonce: this.last.nonce, gas: 21_000, tip: 2n * GWEI });
  }

  async #answer(method, params) {
    const [first] = params;
    switch (method) {
      case "eth_requestAccounts":
        this.#isConnected = true;
        return [this.selected];
      case "eth_accounts":
        return this.#isConnected ? [this.selected] : [];
      case "eth_chainId":
        return this.chainId;
      case "wallet_switchEthereumChain":
        if (this.staysOnItsChain) throw refusal(4001);
        if (first.chainId !== this.addedChain?.chainId) throw refusal(4902, "Unrecognized chain ID.");
        this.chainId = first.chainId;
        return null;
      case "wallet_addEthereumChain":
        this.addedChain = first;
        return null;
      case "wallet_getCapabilities":
        if (!this.atomic) throw refusal(4200);
        return { [SANDBOX_CHAIN]: { atomic: { status: this.atomic } } };
      case "eth_sendTransaction":
        await this.#prompt(method, first);
        // A Safe only queues it, under a hash that no node knows.
        return this.isSafe ? `0x${"5a".repeat(32)}` : this.send(first);
      case "eth_getCode":
        return this.isSafe ? "0x6080" : "0x";
      case "wallet_sendCalls":
        await this.#prompt(method, first);
        return this.#sendCalls(first);
      case "wallet_getCallsStatus":
        if (!this.#batches.has(first)) throw refusal(5730);
        return { version: "2.0.0", id: first, chainId: SANDBOX_CHAIN, atomic: true, ...this.#batches.get(first) };
      default:
        return rpc(this.nodeUrl, method, params);
    }
  }

  async #prompt(method, request) {
    if (request.chainId !== this.chainId || request.from !== this.selected.toLowerCase()) throw refusal(4100);
    this.prompts.push({ method, ...request });
    await this.atPrompt(this.prompts.length);
  }

  /** The sandbox has no smart accounts, so each call is a transaction, and if one fails all are taken off the chain. */
  async #sendCalls({ version, id, atomicRequired, calls }) {
    if (version !== "2.0.0" || atomicRequired !== true) throw refusal(-32602);
    if (this.#batches.has(id)) throw refusal(5720);
    this.#batches.set(id, { status: 100 });
    const receipts = [];
    for (const call of calls) {
      const hash = await this.send({ ...call, gas: 16_000_000 });
      receipts.push(await rpc(this.sandboxUrl, "eth_getTransactionReceipt", [hash]));
    }
    const isWhole = this.breaksBatches || receipts.every(({ status }) => status === "0x1");
    if (!isWhole) await rpc(this.sandboxUrl, "sandbox_reorg", [{ depth: calls.length }]);
    this.#batches.set(id, isWhole ? { status: 200, receipts } : { status: 500 });
    return { id };
  }
}
