// Another customer's Worker in the same process: it fetches the URL that it is sent.
export default {
  /** @param {Request} request */
  async fetch(request) {
    const reply = await fetch(await request.text(), { method: "POST", body: "{}" });
    return new Response(await reply.arrayBuffer());
  },
};
