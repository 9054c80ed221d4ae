//! The contracts' interfaces. What both venues share is in [`IVenue`].

#![allow(missing_docs, missing_debug_implementations, clippy::too_many_arguments)]

use alloy_sol_types::abi::AbiDecoderConfig;

alloy_sol_types::sol! {
    /// Sizes in place of exposures when it comes from `getRiskView`.
    struct ExposureView {
        int256 netPosition;
        int256 unrealizedPnl;
        int256 pendingFunding;
        uint256 buyOrders;
        uint256 sellOrders;
        uint256 buyOrderFillLoss;
        uint256 sellOrderFillLoss;
    }

    struct PositionView {
        int256 netQuantity;
        int256 netEntryValue;
    }

    struct OrderAggregate {
        uint256 buyQty;
        uint256 sellQty;
        uint256 buyPQ;
        uint256 buyP2Q;
        uint256 sellPQ;
        uint256 sellP2Q;
    }

    struct ReduceIntent {
        bytes32 orderId;
        int256 newQuantity;
    }

    struct PerpsIntent {
        uint256 price;
        int256 quantity;
        uint8 timeInForce;
    }

    struct FuturesIntent {
        uint256 price;
        uint256 expirationAt;
        int256 quantity;
        uint8 timeInForce;
    }

    struct Permit {
        address owner;
        address spender;
        uint256 value;
        uint256 nonce;
        uint256 deadline;
    }

    interface IVenue {
        event OrderUpdated(bytes32 indexed orderId, address indexed participant, int256 newQuantity);
        event OrderCancelled(bytes32 indexed orderId, address indexed participant);
        event OrderLiquidated(bytes32 indexed orderId, address indexed user, address indexed liquidator, uint256 fee);
        /// Only on 6.5. Later, the vault logs its own.
        event BadDebt(address indexed user, uint256 amount);

        function cancelOrder(bytes32 orderId);
        function reduceOrderSize(bytes32 orderId, int256 newQuantity);
        function liquidateOrder(address user, bytes32 orderId);
        function liquidateOrders(address user, bytes32[] orderIds);
        function setTakerFeeBps(int16 bps);
        function setMakerFeeBps(int16 bps);
        function setLiquidationFeeBps(uint16 bps);
        function setLiquidatorShareBps(uint16 bps);

        function VERSION() returns (string);
        function BACKSTOP() returns (address);
        function CONTRACT_SIZE_HPS_DAY() returns (uint256);
        function MAX_ORACLE_STALENESS() returns (uint256);
        function MAX_ORDER_QUANTITY() returns (uint256);
        function MAX_PRICE() returns (uint256);
        function MAX_PRICE_LEVELS_PER_SIDE() returns (uint256);
        function QUANTITY_DECIMALS() returns (uint8);
        function minimumPriceIncrement() returns (uint256);
        function takerFeeBps() returns (int16);
        function makerFeeBps() returns (int16);
        function liquidationFeeBps() returns (uint16);
        function liquidatorShareBps() returns (uint16);
        function collectedFeesBalance() returns (uint256);
        function getMarketPrice() returns (uint256);
        function getUnrealizedPnl(address user) returns (int256);
        function getExposureView(address user) returns (ExposureView);
        function getRiskView(address user) returns (ExposureView);
        function hasRestingOrderDelta(address user) returns (bool);
        function hook() returns (address);
        function owner() returns (address);
        function portfolioMargin() returns (address);
        function priceOracle() returns (address);
        function vault() returns (address);
    }

    interface IPerps {
        event OrderCreated(bytes32 indexed orderId, address indexed participant, uint256 price, int256 quantity);
        event OrderMatched(
            bytes32 indexed makerOrderId, address indexed maker, address indexed taker, uint256 tradePrice,
            int256 takerQuantity, int256 makerFee, int256 takerFee, int256 makerNetQtyAfter, int256 takerNetQtyAfter,
            uint256 makerEntryPriceAfter, uint256 takerEntryPriceAfter
        );
        event FundingUpdated(int256 fundingRate, int256 cumulativeFundingPerUnit, uint256 timestamp);
        event FundingSettled(address indexed user, int256 amount);
        event DriftSettled(address indexed user, int256 amount);
        event PositionLiquidated(
            address indexed user, address indexed liquidator, int256 closedQuantity, int256 pnl, uint256 liquidatorFee
        );
        event BackstopAssigned(address indexed user, int256 quantity, uint256 price);

        function createOrder(uint256 price, int256 quantity, uint8 timeInForce);
        function createOrders(PerpsIntent[] intents);
        function updateOrders(bytes32[] cancelIds, ReduceIntent[] reduces, PerpsIntent[] intents);
        function updateFunding();
        function liquidatePosition(address user, uint256 closeQty);
        function setFundingParameters(uint256 maxBps, uint256 period);

        function FUNDING_DECIMALS() returns (uint8);
        function MAX_ORDERS_PER_PARTICIPANT() returns (uint8);
        function minimumMarginPerOrder() returns (uint256);
        function fundingPeriod() returns (uint256);
        function fundingRateMaxBps() returns (uint256);
        function cumulativeFundingPerUnit() returns (int256);
        function cumulativeDriftPerUnit() returns (int256);
        function lastFundingUpdateTime() returns (uint256);
        function getPendingFunding(address user) returns (int256);
        function getPendingDrift(address user) returns (int256);
        function getOrderBookPrices(uint256 maxLevels) returns (uint256[] bids, uint256[] asks);
        function getQuantityAtPrice(uint256 price, bool isBid) returns (uint256);
        function getOrder(bytes32 orderId) returns (address participant, uint256 price, int256 quantity);
        function getOrderAggregate(address user) returns (OrderAggregate);
        function getUserOrders(address user) returns (bytes32[]);
        function getUserPosition(address user) returns (PositionView);
        function simulateOrder(uint256 price, int256 quantity)
            returns (int256 filledQuantity, uint256 averageFillPrice, int256 remainingQuantity);
    }

    /// Orders take the price before the expiry; the views take the expiry first.
    interface IFutures {
        event OrderCreated(
            bytes32 indexed orderId, address indexed participant, uint256 price, int256 quantity, uint256 expirationAt
        );
        event OrderMatched(
            bytes32 indexed makerOrderId, address indexed maker, address indexed taker, uint256 expirationAt,
            uint256 tradePrice, int256 takerQuantity, int256 makerFee, int256 takerFee, int256 makerNetQtyAfter,
            int256 takerNetQtyAfter, uint256 makerEntryPriceAfter, uint256 takerEntryPriceAfter
        );
        event PositionLiquidated(
            address indexed user, address indexed liquidator, uint256 expirationAt, int256 closedQuantity, int256 pnl,
            uint256 liquidatorFee
        );
        event PositionSettled(
            address indexed user, uint256 indexed expirationAt, int256 closedQuantity, int256 pnl,
            uint256 settlementPrice, address settledBy
        );
        event SettlementPriceRecorded(uint256 indexed expirationAt, uint256 price, address recordedBy);
        event BackstopAssigned(address indexed user, uint256 indexed expirationAt, int256 quantity, uint256 price);

        function createOrder(uint256 price, uint256 expirationAt, int256 quantity, uint8 timeInForce);
        function createOrders(FuturesIntent[] intents);
        function updateOrders(bytes32[] cancelIds, ReduceIntent[] reduces, FuturesIntent[] intents);
        function removeOutdatedOrders(bytes32[] orderIds) returns (uint256 removed);
        function recordSettlementPrice(uint256 expirationAt) returns (uint256 price);
        function settlePosition(address user, uint256 expirationAt);
        function settlePositions(address[] users, uint256[] expirationAts);
        function liquidatePosition(address user, uint256 expirationAt, uint256 closeQty);
        function liquidatePositions(address user, uint256[] expirationAts, uint256[] closeQtys);
        function setFutureExpirationDatesCount(uint8 count);

        function EXPIRATION_INTERVAL_DAYS() returns (uint8);
        function MAX_ORDERS_PER_PARTICIPANT_PER_EXPIRATION() returns (uint8);
        function expirationIntervalDays() returns (uint8);
        function futureExpirationDatesCount() returns (uint8);
        function firstFutureExpirationDate() returns (uint256);
        function getExpirationDates() returns (uint256[]);
        function getActiveExpirationDates(address user) returns (uint256[]);
        function getMarkRange(uint256 expirationAt) returns (uint256 low, uint256 high);
        function settlementPrice(uint256 expirationAt) returns (uint256);
        function getOrderBookPrices(uint256 expirationAt, uint256 maxLevels) returns (uint256[] bids, uint256[] asks);
        function getQuantityAtPrice(uint256 expirationAt, uint256 price, bool isBid) returns (uint256);
        function getOrder(bytes32 orderId)
            returns (address participant, uint256 price, int256 quantity, uint256 expirationAt);
        function getOrderAggregateAtExpiration(address user, uint256 expirationAt) returns (OrderAggregate);
        function getUserOrdersAtExpiration(address user, uint256 expirationAt) returns (bytes32[]);
        function getUserPosition(address user, uint256 expirationAt) returns (PositionView);
        function simulateOrder(uint256 expirationAt, uint256 price, int256 quantity)
            returns (int256 filledQuantity, uint256 averageFillPrice, int256 remainingQuantity);
    }

    interface IVault {
        event Deposited(address indexed user, uint256 amount, address indexed sender);
        event Withdrawn(address indexed user, uint256 amount, address indexed recipient);
        event BadDebt(address indexed payer, address indexed receiver, uint256 amount, address indexed venue);

        function deposit(uint256 amount);
        function depositFor(address recipient, uint256 amount);
        function depositForPermit(address recipient, uint256 amount, uint256 deadline, uint8 v, bytes32 r, bytes32 s);
        function withdraw(uint256 amount);
        function halt();
        function resume();

        function VERSION() returns (string);
        function BACKSTOP_ADDR() returns (address);
        function INSURANCE_FUND_ADDR() returns (address);
        function balanceOf(address account) returns (uint256);
        function accountDebt(address account) returns (uint256);
        function halted() returns (bool);
        function collateralToken() returns (address);
        function marginEngine() returns (address);
        function insuranceFundBalance() returns (uint256);
        function insuranceDebt() returns (uint256);
        function insuranceDebtCap() returns (uint256);
        function totalSupply() returns (uint256);
        function decimals() returns (uint8);
        function owner() returns (address);
    }

    interface IEngine {
        function setShocks(uint256 imSpot, uint256 mmSpot, uint256 imVol, uint256 mmVol);

        function VERSION() returns (string);
        function MAX_ORACLE_STALENESS() returns (uint256);
        function computePortfolioIM(address user) returns (uint256);
        function computePortfolioMM(address user) returns (uint256);
        function computePortfolioMargins(address user) returns (uint256 im, uint256 mm);
        function isHealthy(address user) returns (bool);
        function isLiquidatable(address user) returns (bool);
        function canPlaceOrder(address user, uint256 additionalIm) returns (bool);
        function reduceLimits(address user) returns (uint256 maxIm, uint256 maxMmDeficit);
        function meetsTradeMargin(address user, uint256 maxIm, uint256 maxMmDeficit) returns (bool);
        function orderMarginOf(address user) returns (uint256);
        function linearOrderMargin(uint256 notional) returns (uint256);
        function hasRestingOrderDelta(address user) returns (bool);
        function imSpotShock() returns (uint256);
        function mmSpotShock() returns (uint256);
        function imVolShock() returns (uint256);
        function mmVolShock() returns (uint256);
        function getLinearMarkets() returns (address[]);
        function optionsEngine() returns (address);
        function priceOracle() returns (address);
        function vault() returns (address);
        function owner() returns (address);
    }

    /// An ERC-20 with EIP-2612. Only the sandbox's can be minted.
    interface IToken {
        error ERC20InsufficientBalance(address sender, uint256 balance, uint256 needed);
        error ERC20InsufficientAllowance(address spender, uint256 allowance, uint256 needed);

        event Transfer(address indexed from, address indexed to, uint256 value);
        event Approval(address indexed owner, address indexed spender, uint256 value);

        function approve(address spender, uint256 value) returns (bool);
        function transfer(address to, uint256 value) returns (bool);
        function transferFrom(address from, address to, uint256 value) returns (bool);
        function permit(address owner, address spender, uint256 value, uint256 deadline, uint8 v, bytes32 r, bytes32 s);
        function mint(address to, uint256 value);

        function name() returns (string);
        function symbol() returns (string);
        function version() returns (string);
        function decimals() returns (uint8);
        function totalSupply() returns (uint256);
        function balanceOf(address account) returns (uint256);
        function allowance(address owner, address spender) returns (uint256);
        function nonces(address owner) returns (uint256);
        function DOMAIN_SEPARATOR() returns (bytes32);
    }

    /// A Chainlink-style feed. Only the USD hashprice names its inputs, and only the sandbox's has `setRound`.
    interface IFeed {
        function setRound(int256 answer, uint256 updatedAt);

        function latestRoundData()
            returns (uint80 roundId, int256 answer, uint256 startedAt, uint256 updatedAt, uint80 answeredInRound);
        function decimals() returns (uint8);
        function description() returns (string);
        function hashpriceOracle() returns (address);
        function btcUsdOracle() returns (address);
    }

    /// The BTC hashprice feed's view of Bitcoin.
    interface IBitcoinFeed {
        function state() returns (
            uint32 chainHeight, uint32 blockCount, uint32 epochStartTimestamp, uint32 epochStartNBits,
            uint32 lastSubmittedAt, uint32 epochStartHeight, uint32 prevEpochStartTimestamp, uint32 prevEpochStartNBits
        );
        function avgFees() returns (uint256);
        function difficulty() returns (uint256);
        function subsidy() returns (uint64);
        function confirmedHeight() returns (uint32);
        function getRoundData(uint80 roundId) returns (uint80);
    }

    interface IMulticall3 {
        struct Call {
            address target;
            bytes callData;
        }

        struct Call3 {
            address target;
            bool allowFailure;
            bytes callData;
        }

        struct CallResult {
            bool success;
            bytes returnData;
        }

        function aggregate(Call[] calls) returns (uint256 blockNumber, bytes[] returnData);
        function tryAggregate(bool requireSuccess, Call[] calls) returns (CallResult[]);
        function aggregate3(Call3[] calls) returns (CallResult[]);
        function getBlockNumber() returns (uint256);
        function getCurrentBlockTimestamp() returns (uint256);
        function getLastBlockHash() returns (bytes32);
        function getBlockHash(uint256 blockNumber) returns (bytes32);
        function getChainId() returns (uint256);
        function getBasefee() returns (uint256);
        function getEthBalance(address account) returns (uint256);
    }
}

/// Offsets in ABI data may all point at the same bytes, which would be copied once for each.
pub fn within_its_size(data: &[u8]) -> AbiDecoderConfig {
    AbiDecoderConfig::new().memory_limit(2 * data.len())
}
