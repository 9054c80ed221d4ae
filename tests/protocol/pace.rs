//! Keeping to a provider's rate.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::{join, join_all};
use hashpower_mcp::config::SecretUrl;
use hashpower_mcp::entry::{NativeHost, listen};
use hashpower_mcp::host::Fetch;
use hashpower_mcp::upstream::Sharing;
use hashpower_mcp::{Context, Host, ToolResult, UpstreamFailure};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::client::rig;
use crate::support::{Fault, Rig};

/// A rig whose RPC takes `rate` requests in any second, and gives `refusal` to the rest.
fn rationed(rate: usize, refusal: Fault) -> Rig {
    let rig = rig();
    let taken_ms = Mutex::new(Vec::<u64>::new());
    rig.host.intercept(move |seen| {
        let mut taken_ms = taken_ms.lock().unwrap();
        taken_ms.retain(|at_ms| seen.at_ms < at_ms + 1_000);
        if taken_ms.len() == rate {
            return Some(refusal.clone());
        }
        taken_ms.push(seen.at_ms);
        Some(Fault::rpc_result(json!("0x7a69")))
    });
    rig
}

async fn ask(cx: Context) -> ToolResult<Value> {
    cx.rpc("eth_gasPrice", [(); 0], Sharing::Fresh).await
}

async fn burst(rig: &Rig, size: usize) -> Vec<ToolResult<Value>> {
    join_all((0..size).map(|_| ask(rig.context()))).await
}

#[tokio::test]
async fn a_burst_above_the_rate_succeeds_and_the_next_is_not_refused() {
    for (rate, size) in [(5, 10), (25, 40), (2, 4)] {
        let rig = rationed(rate, Fault::rpc_error(200, -32016, "over rate limit"));
        ask(rig.context()).await.unwrap();
        assert!(burst(&rig, size).await.iter().all(Result::is_ok), "at {rate} a second");
        let calls = rig.app.rpc_calls();
        assert_eq!(calls, rig.host.take_requests().len() as u64);
        assert!(burst(&rig, size).await.iter().all(Result::is_ok), "at {rate} a second");
        assert_eq!(rig.app.rpc_calls() - calls, size as u64, "at {rate} a second");
    }
}

#[tokio::test]
async fn stray_refusals_delay_only_the_requests_that_meet_them() {
    let rig = rig();
    let count = AtomicUsize::new(0);
    rig.host.intercept(move |_| match count.fetch_add(1, Ordering::Relaxed) % 20 {
        10 => Some(Fault::Reply(429, String::new())),
        _ => Some(Fault::rpc_result(json!("0x7a69"))),
    });
    ask(rig.context()).await.unwrap();
    let waits_ms = join_all((0..400).map(async |index| {
        rig.host.sleep(50 * index).await;
        let started_ms = rig.host.now_ms();
        ask(rig.context()).await.unwrap();
        rig.host.now_ms() - started_ms
    }))
    .await;
    let refused = rig.host.take_requests().len() - 402;
    assert_eq!(refused, 21);
    assert_eq!(waits_ms.iter().filter(|wait_ms| **wait_ms > 0).count(), refused);
}

#[tokio::test]
async fn an_exit_goes_ahead_of_a_queue_at_five_requests_a_second() {
    let rig = rationed(5, Fault::RetryAfter(1));
    ask(rig.context()).await.unwrap();
    let started_ms = rig.host.now_ms();
    // More than any close asks: a reading, a burst before signing, the send and two looks for the receipt.
    let exit = async {
        rig.host.sleep(50).await;
        for size in [1, 8, 1, 1, 1] {
            for answer in join_all((0..size).map(|_| ask(rig.context().urgent()))).await {
                answer.unwrap();
            }
        }
        rig.host.now_ms() - started_ms
    };
    let pollers = join_all((0..20).map(|_| async {
        while rig.host.now_ms() < started_ms + 15_000 {
            let _ = ask(rig.context()).await;
            rig.host.sleep(100).await;
        }
    }));
    let (_, exit_ms) = join(pollers, exit).await;
    assert!(exit_ms <= 4_000, "the exit took {exit_ms} simulated ms");
}

#[tokio::test]
async fn retry_after_is_honoured_by_every_caller() {
    let rig = rationed(2, Fault::RetryAfter(3));
    ask(rig.context()).await.unwrap();
    rig.host.take_requests();
    let latecomer = async {
        rig.host.sleep(1_500).await;
        ask(rig.context().urgent()).await
    };
    let (first, second) = join(ask(rig.context()), latecomer).await;
    assert!(first.is_ok() && second.is_ok());
    let times: Vec<u64> = rig.host.take_requests().iter().map(|seen| seen.at_ms).collect();
    assert!(times.len() == 3 && times[1] >= times[0] + 3_000, "{times:?}");
}

#[tokio::test]
async fn a_pause_beyond_the_deadline_fails_at_once_and_says_how_long() {
    let rig = rationed(2, Fault::RetryAfter(30));
    ask(rig.context()).await.unwrap();
    rig.host.take_requests();
    let started_ms = rig.host.now_ms();
    for _ in 0..2 {
        let error = ask(rig.context()).await.unwrap_err();
        assert_eq!(error.upstream(), Some(&UpstreamFailure::Busy { retry_after_ms: Some(30_000) }));
        assert_eq!(error.details["retryAfterSeconds"], 30);
        assert!(error.retryable && error.fix.contains("30 seconds"), "{error}");
    }
    assert_eq!(rig.host.now_ms(), started_ms);
    assert_eq!(rig.host.take_requests().len(), 1);
    rig.host.advance_ms(10_000);
    ask(rig.context().urgent()).await.unwrap();
}

#[tokio::test]
async fn a_limit_that_has_gone_is_forgotten() {
    let rig = rationed(5, Fault::Reply(429, String::new()));
    burst(&rig, 6).await;
    rig.host.intercept(|_| Some(Fault::rpc_result(json!("0x7a69"))));
    rig.host.advance_ms(60_000);
    let started_ms = rig.host.now_ms();
    assert!(burst(&rig, 100).await.iter().all(Result::is_ok));
    assert_eq!(rig.host.now_ms(), started_ms);
}

#[tokio::test]
async fn the_native_host_reads_retry_after() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = SecretUrl::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    let refuse =
        |_| async { http::Response::builder().status(429).header("retry-after", "7").body(String::new()).unwrap() };
    tokio::spawn(listen(listener, refuse));
    let reply = NativeHost::default().fetch(Fetch { url: &url, body: Some("{}"), timeout_ms: 60_000 }).await.unwrap();
    assert_eq!((reply.status, reply.retry_after_seconds), (429, Some(7)));
}

/// Clients that each ask again 50 ms after an answer. Gives the answers in each second, and how many calls failed.
async fn keep_asking(rig: &Rig, clients: usize, seconds: usize) -> (Vec<usize>, usize) {
    let started_ms = rig.host.now_ms();
    let second = || usize::try_from((rig.host.now_ms() - started_ms) / 1_000).unwrap();
    let (answers, failures) = (Mutex::new(vec![0; seconds]), AtomicUsize::new(0));
    join_all((0..clients).map(|_| async {
        while second() < seconds {
            if ask(rig.context()).await.is_err() {
                failures.fetch_add(1, Ordering::Relaxed);
            } else if let Some(count) = answers.lock().unwrap().get_mut(second()) {
                *count += 1;
            }
            rig.host.sleep(50).await;
        }
    }))
    .await;
    (answers.into_inner().unwrap(), failures.into_inner())
}

#[tokio::test]
async fn a_busy_instance_soon_recovers_from_false_refusals() {
    let rig = rig();
    rig.host.intercept(|_| Some(Fault::Reply(429, String::new())));
    burst(&rig, 1).await;
    assert!(rig.context().rpc_spacing_ms().is_some_and(|spacing_ms| spacing_ms >= 200));
    rig.host.intercept(|_| Some(Fault::rpc_result(json!("0x7a69"))));
    let (answers, failures) = keep_asking(&rig, 5, 20).await;
    assert_eq!((&answers[15..], failures), (&[100; 5][..], 0), "{answers:?}");
}

#[tokio::test]
async fn a_real_limit_is_seldom_tried_and_no_call_fails_for_it() {
    for refusal in [Fault::Reply(429, String::new()), Fault::RetryAfter(1)] {
        let rig = rationed(5, refusal);
        let (answers, failures) = keep_asking(&rig, 4, 120).await;
        let answered: usize = answers.iter().sum();
        let refused = rig.host.take_requests().len() - answered;
        println!("{answered} answered, {refused} refused, {failures} failed");
        assert!(failures == 0 && answered >= 400 && refused <= answered / 10, "{refused} of {answered}, {failures}");
    }
}
