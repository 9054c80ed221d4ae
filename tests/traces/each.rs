// One test for each recorded trace. The file that includes this supplies `check_trace`.

macro_rules! traces {
    ($($test:ident: $file:literal on $version:ident,)*) => {$(
        #[tokio::test]
        async fn $test() {
            check_trace($file, Version::$version).await;
        }
    )*};
}

traces! {
    expiry: "expiry" on V6_19,
    futures: "futures" on V6_19,
    limits: "limits" on V6_19,
    liquidation: "liquidation" on V6_19,
    perps: "perps" on V6_19,
    portfolio: "portfolio" on V6_19,
    refusals: "refusals" on V6_19,
    on_6_5: "older/v6.5-seed3" on V6_5,
    on_6_5_with_an_empty_fund: "older/v6.5-seed5" on V6_5,
    on_6_7: "older/v6.7-seed1" on V6_7,
    on_6_7_with_a_stale_oracle: "older/v6.7-seed4" on V6_7,
}
