//! The parts of the contracts that the core's bindings leave out, and the calls that exist only here.

alloy_sol_types::sol! {
    error OwnableUnauthorizedAccount(address account);
    error ERC20InvalidReceiver(address receiver);
    error ERC20InvalidSpender(address spender);
    error ERC2612ExpiredSignature(uint256 deadline);
    error ERC2612InvalidSigner(address signer, address owner);
    error ECDSAInvalidSignature();
    error ValueOutOfRange(int256 min, int256 max);

    event AnswerUpdated(int256 indexed current, uint256 indexed roundId, uint256 updatedAt);

    /// EIP-5267, from which wallets take a permit's domain.
    interface IDomain {
        function eip712Domain() returns (
            bytes1 fields, string name, string version, uint256 chainId, address verifyingContract, bytes32 salt,
            uint256[] extensions
        );
    }

    interface IInsurance {
        function setInsuranceDebtCap(uint256 cap);
    }

    /// Sandbox only. `setBitcoin` is on the BTC hashprice feed and open to anyone; the rest are the owner's.
    interface ISandbox {
        /// An `expirationAt` of 0 is the perpetual.
        struct Mark {
            uint64 expirationAt;
            uint64 low;
            uint64 high;
        }

        function setBitcoin(uint32 height, uint256 difficulty, uint256 avgFees);
        function setFees(int16 taker, int16 maker, uint16 liquidation, uint16 liquidatorShare);
        function setExpirationDates(uint64[] dates);
        function setMarks(Mark[] marks);
        function setSettlementPrice(uint64 expirationAt, uint64 price);
    }
}
