//! The server as an OAuth resource server.

use helve::Identity;
use reqwest::Method;
use serde_json::{Value, json};

use super::app::{App, Desk, client, header, said, status};
use super::http::Site;
use super::issuer::{Issuer, encoded, now};
use crate::process::Sandbox;

pub async fn guarded_desk() -> (Issuer, App) {
    let issuer = Issuer::start().await;
    let app = App::start(|server, url| server.extension::<Desk>().oauth(&issuer.url, url)).await;
    (issuer, app)
}

async fn challenge(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), header(&response, "www-authenticate").to_owned())
}

#[tokio::test]
async fn a_token_gives_the_participant_scopes_and_claims_with_one_fetch_of_keys() {
    let (issuer, app) = guarded_desk().await;
    let token = issuer.token(&app.url, json!({"team": "red"}));
    let calls = (0..20).map(|_| said(app.call("who", json!({})).bearer_auth(&token)));
    assert!(futures_util::future::join_all(calls).await.iter().all(|who| who == r#"a of "red""#));
    for claims in [json!({"scope": "x clerk"}), json!({"scp": ["clerk"], "aud": ["other", app.url]})] {
        assert_eq!(said(app.call("stamp", json!({})).bearer_auth(issuer.token(&app.url, claims))).await, "stamped");
    }
    assert_eq!(issuer.books().key_fetches, 1);
}

#[tokio::test]
async fn without_a_token_the_challenge_leads_to_the_metadata() {
    let (issuer, app) = guarded_desk().await;
    let address = format!("{}/.well-known/oauth-protected-resource", app.url);
    let expected = format!(r#"Bearer scope="clerk keys", resource_metadata="{address}""#);
    assert_eq!(challenge(app.call("who", json!({}))).await, (401, expected));
    let metadata: Value = client().get(address).send().await.unwrap().json().await.unwrap();
    assert_eq!((&metadata["resource"], &metadata["authorization_servers"]), (&json!(app.url), &json!([issuer.url])));
    assert_eq!(metadata["scopes_supported"], json!(["clerk", "keys"]));
}

#[tokio::test]
async fn each_kind_of_bad_token_is_invalid_with_its_reason() {
    let (issuer, app) = guarded_desk().await;
    let with = |claims: Value| issuer.token(&app.url, claims);
    let good = with(json!({}));
    let parts: Vec<&str> = good.split('.').collect();
    let under = |algorithm: &str, signature: &str| {
        format!("{}.{}.{signature}", encoded(json!({"alg": algorithm}).to_string()), parts[1])
    };
    let edited = with(json!({"sub": "b"}));
    for (token, reason) in [
        (with(json!({"exp": now() - 1})), "expired"),
        (with(json!({"exp": now() - 4000})), "expired"),
        (with(json!({"nbf": now() + 4000})), "not valid yet"),
        (with(json!({"aud": "https://other.example/mcp"})), "another audience"),
        (with(json!({"iss": "https://other.example"})), "another issuer"),
        (with(json!({"exp": null})), "needs the claims"),
        (with(json!({"aud": null})), "needs the claims"),
        (with(json!({"sub": ""})), "needs the claims"),
        (format!("{}.{}.{}", parts[0], edited.split('.').nth(1).unwrap(), parts[2]), "not signed by"),
        (Issuer::start().await.token(&app.url, json!({"iss": issuer.url})), "not signed by"),
        (under("none", ""), "not a signed JWT"),
        (under("HS256", parts[2]), "algorithm"),
        (under("RS256", parts[2]), "not signed by"),
        ("opaque".to_owned(), "not a signed JWT"),
    ] {
        let (status, challenge) = challenge(app.call("who", json!({})).bearer_auth(token)).await;
        assert!(
            status == 401 && challenge.starts_with(r#"Bearer error="invalid_token""#),
            "{reason}: {status} {challenge}"
        );
        assert!(challenge.contains(reason) && challenge.contains("resource_metadata="), "{reason}: {challenge}");
    }
}

#[tokio::test]
async fn a_missing_scope_is_a_403_that_names_it_beside_those_held() {
    let (issuer, app) = guarded_desk().await;
    let token = issuer.token(&app.url, json!({"scope": "clerk"}));
    let (status, challenge) =
        challenge(app.request("resources/read", json!({"uri": "desk://drawer/top"})).bearer_auth(token)).await;
    assert!(
        status == 403
            && challenge.contains(r#"error="insufficient_scope""#)
            && challenge.contains(r#"scope="clerk keys""#),
        "{challenge}"
    );
}

#[tokio::test]
async fn a_new_key_is_taken_at_once_and_a_withdrawn_one_goes() {
    let (issuer, app) = guarded_desk().await;
    let who = |token: &str| status(app.call("who", json!({})).bearer_auth(token));
    let old = issuer.token(&app.url, json!({}));
    assert_eq!(who(&old).await, 200);
    issuer.add_key();
    issuer.withdraw_oldest_key();
    assert_eq!(who(&issuer.token(&app.url, json!({}))).await, 200);
    assert_eq!(who(&old).await, 401);
}

#[tokio::test]
async fn unknown_keys_do_not_flood_the_issuer_and_its_absence_stops_no_known_token() {
    let (issuer, app) = guarded_desk().await;
    let who = |token: String| status(app.call("who", json!({})).bearer_auth(token));
    assert_eq!(who(issuer.token(&app.url, json!({}))).await, 200);
    issuer.books().is_down = true;
    let stranger = Issuer::start().await;
    for _ in 0..30 {
        stranger.add_key();
        assert_eq!(who(stranger.token(&app.url, json!({}))).await, 401);
    }
    assert!(issuer.books().key_fetches < 15);
    assert_eq!(who(issuer.token(&app.url, json!({}))).await, 200);
}

#[tokio::test]
async fn with_no_keys_at_all_the_server_is_unavailable_and_blames_no_token() {
    let (issuer, app) = guarded_desk().await;
    issuer.books().is_down = true;
    assert_eq!(status(app.call("who", json!({})).bearer_auth(issuer.token(&app.url, json!({})))).await, 503);
}

#[tokio::test]
async fn a_subscription_ends_with_its_token() {
    let (issuer, app) = guarded_desk().await;
    for life in [2, 20] {
        let listen = app.request("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
        let response = listen.bearer_auth(issuer.token(&app.url, json!({"exp": now() + life}))).send().await.unwrap();
        // On a machine that stalls, the first may have expired on its way.
        if response.status() == 200 {
            return assert!(response.text().await.unwrap().contains("acknowledged"));
        }
    }
    panic!("no token was taken");
}

#[tokio::test]
async fn authenticate_can_refine_a_verified_identity() {
    let issuer = Issuer::start().await;
    let refine = |parts: axum::http::request::Parts| async move {
        let verified = parts.extensions.get::<Identity>()?;
        (verified.participant() != "banned").then(|| Identity::new(format!("user-{}", verified.participant())))
    };
    let app = App::start(|server, url| server.extension::<Desk>().oauth(&issuer.url, url).authenticate(refine)).await;
    assert_eq!(said(app.call("who", json!({})).bearer_auth(issuer.token(&app.url, json!({})))).await, "user-a");
    assert_eq!(
        status(app.call("who", json!({})).bearer_auth(issuer.token(&app.url, json!({"sub": "banned"})))).await,
        401
    );
    assert_eq!(status(app.http(Method::GET, "/health")).await, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_serves_the_metadata_at_its_well_known_path() {
    let (issuer, sandbox) = (Issuer::start().await, Sandbox::new("served"));
    let site = Site::start(&sandbox, &["--issuer", &issuer.url, "--audience", "https://tools.example/mcp"]);
    let path = "/.well-known/oauth-protected-resource/mcp";
    let at = |path: &str| client().get(format!("http://{}{path}", site.address)).header("host", "tools.example");
    assert_eq!(
        challenge(at("/mcp")).await,
        (401, format!(r#"Bearer resource_metadata="https://tools.example{path}""#))
    );
    assert_eq!(at(path).send().await.unwrap().json::<Value>().await.unwrap()["resource"], "https://tools.example/mcp");
}

#[test]
fn wrong_options_for_oauth_say_how_to_mend_them() {
    let sandbox = Sandbox::new("served");
    let serve = |sandbox: &Sandbox, issuer: &str, audience: &str| {
        sandbox.run(&["mcp", "--http", "0", "--issuer", issuer, "--audience", audience])
    };
    serve(&sandbox, "http://issuer.example", "https://tools.example/mcp").fails(2, "https://");
    serve(&sandbox, "https://issuer.example", "tools").fails(2, "the address that clients use");
    sandbox.run(&["mcp", "--http", "0", "--issuer", "https://issuer.example"]).fails(2, "--audience");
    let sandbox = sandbox.env("HELVE_MCP_TOKEN", "a-token-of-some-length");
    serve(&sandbox, "https://issuer.example", "https://tools.example/mcp").fails(2, "leave the token out");
}
