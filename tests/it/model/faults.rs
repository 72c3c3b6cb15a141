//! A model that fails changes nothing, and never holds the tick up.

use std::{
    io::{Read, Write},
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    time::Instant,
};

use bevy_ai_director::model::{ModelServer, ModelStats};

use super::{
    loopback::{favour, respond},
    *,
};
use crate::logs::assert_logs;

const SECONDS: f32 = 12.0;

/// Plays with a model, and checks that the orders are the heuristic's.
#[track_caller]
fn in_vain(advisor: &Advisor, mut each_tick: impl FnMut()) -> ModelStats {
    let (mut advised, mut plain) = (Scene::new(Some(advisor)), Scene::new(None));
    advised.game.until(SECONDS, |_| {
        each_tick();
        false
    });
    plain.game.run(SECONDS);
    assert!(plain.story().contains("Attack") && plain.story().contains("Reinforce"));
    assert!(advised.story() == plain.story(), "{:?}", advisor.stats());
    assert_eq!(advisor.stats().used, 0);
    advisor.stats()
}

fn hung() -> Loopback {
    Loopback::new(|_, stream| _ = stream.read(&mut [0]))
}

#[test]
fn a_server_that_is_absent_loading_hung_or_cut_off_leaves_the_heuristics_orders() {
    let cut_off = Loopback::new(|_, stream| {
        _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 500\r\n\r\n{\"answers\":")
    });
    let loading = Loopback::saying(503, r#"{"error":{"message":"Loading model","code":503}}"#);
    for server in [Loopback::absent(), loading, cut_off, hung()] {
        let client = server.client().timeout(Duration::from_millis(30));
        in_vain(&paced(client.clone(), Pace::Live), || {});
        let stats = in_vain(&paced(client, Pace::Waiting), || {});
        assert!(stats.failed > 10 && stats.refused == 0, "{stats:?}");
    }
}

#[test]
fn an_answer_that_is_oversized_nonsense_illegal_or_unsure_leaves_the_heuristics_orders() {
    let answering = |wanted: &'static [&str], probability, padding: usize| {
        Loopback::new(move |request, stream| {
            respond(
                stream,
                200,
                &(favour(request, wanted, probability) + &" ".repeat(padding)),
            )
        })
    };
    for server in [
        answering(&["hold"], 0.9, 300_000),
        Loopback::saying(200, "<html>"),
        Loopback::saying(200, r#"{"answers":{}}"#),
        answering(&["illegal"], 0.9, 0),
        answering(&["hold"], 0.2, 0),
        answering(&["hold"], 7.0, 0),
    ] {
        in_vain(&paced(server.client(), Pace::Live), || {});
        let stats = in_vain(&paced(server.client(), Pace::Waiting), || {});
        assert!(stats.refused > 10 && stats.failed == 0, "{stats:?}");
    }
}

#[test]
fn a_good_answer_that_comes_after_its_deadline_is_dropped() {
    static TICK: AtomicU32 = AtomicU32::new(0);
    static REPLIES: AtomicU32 = AtomicU32::new(0);
    let server = Loopback::new(|request, stream| {
        let due = TICK.load(SeqCst) + 7 * 64;
        for _ in (0..20_000).take_while(|_| TICK.load(SeqCst) < due) {
            thread::sleep(Duration::from_millis(1));
        }
        respond(stream, 200, &favour(request, &["hold"], 0.9));
        REPLIES.fetch_add(1, SeqCst);
    });
    let stats = in_vain(&paced(server.client(), Pace::Live), || {
        TICK.fetch_add(1, SeqCst);
        thread::sleep(Duration::from_millis(1));
    });
    assert!(stats.late > 5 && REPLIES.load(SeqCst) > 0, "{stats:?}");
}

#[test]
fn neither_the_tick_nor_the_exit_waits_for_a_hung_server() {
    let (server, began) = (hung(), Instant::now());
    let advisor = paced(
        server.client().timeout(Duration::from_secs(120)),
        Pace::Live,
    );
    let stats = in_vain(&advisor, || thread::sleep(Duration::from_micros(200)));
    drop(advisor);
    assert!(began.elapsed() < Duration::from_secs(100) && stats.late > 5);
    assert_eq!(server.bodies().len(), 1);
}

#[test]
fn a_model_that_has_failed_is_left_alone_for_a_while() {
    let (server, began) = (Loopback::saying(503, ""), Instant::now());
    let stats = in_vain(&paced(server.client(), Pace::Live), || {});
    let most = 1 + began.elapsed().as_millis() as usize / 500;
    assert!(stats.asked > 15 && server.bodies().len() <= most);
}

#[test]
fn a_model_that_panics_is_one_that_failed() {
    let model =
        |_: &Request| -> Result<Answers, ModelError> { std::panic::resume_unwind(Box::new(())) };
    assert!(in_vain(&paced(model, Pace::Waiting), || {}).failed > 10);
}

#[test]
fn a_mistake_in_the_set_up_is_logged_once_with_its_remedy() {
    for (status, body, remedy) in [
        (404, "File Not Found", "check the URL"),
        (
            404,
            r#"{"error":"model 'x' not found"}"#,
            "check the model's name",
        ),
        (
            501,
            r#"{"error":{"message":"no","type":"not_supported_error"}}"#,
            "not a chat model",
        ),
        (
            400,
            r#"{"error":{"message":"exceeds the available context size"}}"#,
            "the state is too long",
        ),
    ] {
        assert_logs(remedy, &[remedy], || {
            in_vain(
                &paced(Loopback::saying(status, body).client(), Pace::Waiting),
                || {},
            );
        });
    }
}

#[test]
fn what_is_not_the_url_of_a_server_is_refused() {
    for url in [
        "",
        "localhost:8080",
        "ftp://127.0.0.1",
        "http://",
        "http://127.0.0.1:80800",
        "http://127.0.0.1:808O",
    ] {
        let fault = ModelServer::new(url, "test").unwrap_err().to_string();
        assert!(fault.contains("http://HOST:PORT"), "{url}: {fault}");
    }
}
