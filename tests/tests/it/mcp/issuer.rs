//! An OAuth issuer that refuses what real ones do: a code used twice or without its verifier, an unregistered
//! redirect, a token request without its resource, and a refresh token that has been replaced.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::extract::{Form, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

type Fields = HashMap<String, String>;

#[derive(Clone)]
pub struct Issuer {
    pub url: String,
    books: Arc<Mutex<Books>>,
}

#[derive(Default)]
pub struct Books {
    /// The last one signs.
    keys: Vec<Ed25519KeyPair>,
    pub key_fetches: u32,
    pub refreshes: u32,
    pub is_down: bool,
    /// Who is at the browser.
    pub user: String,
    /// Scopes that are left out of the next tokens.
    pub withheld: Vec<&'static str>,
    /// What a client is told. The tokens themselves last an hour.
    pub expires_in: u64,
    redirects: Fields,
    codes: HashMap<String, Fields>,
    pub refresh_tokens: HashMap<String, Fields>,
}

pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn random() -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(24).collect()
}

fn key_id(key: &Ed25519KeyPair) -> String {
    encoded(&key.public_key().as_ref()[..6])
}

impl Issuer {
    pub async fn start() -> Self {
        let (listener, url) = super::app::listen().await;
        let issuer =
            Self { url, books: Arc::new(Mutex::new(Books { user: "a".into(), expires_in: 3600, ..Books::default() })) };
        issuer.add_key();
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(metadata))
            .route("/keys", get(keys))
            .route("/register", post(register))
            .route("/authorize", get(authorize))
            .route("/token", post(token));
        tokio::spawn(axum::serve(listener, routes.with_state(issuer.clone())).into_future());
        issuer
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    pub fn add_key(&self) {
        self.books().keys.push(Ed25519KeyPair::generate().unwrap());
    }

    pub fn withdraw_oldest_key(&self) {
        self.books().keys.remove(0);
    }

    /// A token of the user `a` for this audience, with these claims in the place of the usual ones.
    pub fn token(&self, audience: &str, changes: Value) -> String {
        let mut claims = json!({"iss": self.url, "aud": audience, "sub": "a", "exp": now() + 3600, "jti": random()});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        let books = self.books();
        let key = books.keys.last().unwrap();
        let signed = format!(
            "{}.{}",
            encoded(json!({"alg": "EdDSA", "kid": key_id(key)}).to_string()),
            encoded(claims.to_string())
        );
        format!("{signed}.{}", encoded(key.sign(signed.as_bytes())))
    }
}

async fn metadata(State(Issuer { url, .. }): State<Issuer>) -> Json<Value> {
    Json(json!({
        "issuer": url,
        "jwks_uri": format!("{url}/keys"),
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"),
        "registration_endpoint": format!("{url}/register"),
        "code_challenge_methods_supported": ["S256"],
    }))
}

async fn keys(State(issuer): State<Issuer>) -> Response {
    let mut books = issuer.books();
    books.key_fetches += 1;
    let key = |key| json!({"kty": "OKP", "crv": "Ed25519", "kid": key_id(key), "x": encoded(Ed25519KeyPair::public_key(key))});
    let keys: Vec<Value> = [json!({"kty": "unheard-of"})].into_iter().chain(books.keys.iter().map(key)).collect();
    if books.is_down { StatusCode::BAD_GATEWAY.into_response() } else { Json(json!({"keys": keys})).into_response() }
}

async fn register(State(issuer): State<Issuer>, Json(client): Json<Value>) -> Json<Value> {
    let id = random();
    issuer.books().redirects.insert(id.clone(), client["redirect_uris"][0].as_str().unwrap().to_owned());
    Json(json!({"client_id": id, "redirect_uris": client["redirect_uris"]}))
}

async fn authorize(State(issuer): State<Issuer>, Query(mut asked): Query<Fields>) -> Response {
    let mut books = issuer.books();
    if books.redirects.get(&asked["client_id"]) != asked.get("redirect_uri") || asked["code_challenge_method"] != "S256"
    {
        return StatusCode::BAD_REQUEST.into_response();
    }
    let code = random();
    let back = format!("{}?code={code}&state={}", asked["redirect_uri"], asked["state"]);
    asked.insert("sub".into(), books.user.clone());
    books.codes.insert(code, asked);
    Redirect::to(&back).into_response()
}

async fn token(State(issuer): State<Issuer>, Form(asked): Form<Fields>) -> Response {
    let mut books = issuer.books();
    if books.is_down {
        return StatusCode::BAD_GATEWAY.into_response();
    }
    let grant = if asked["grant_type"] == "refresh_token" {
        books.refreshes += 1;
        books.refresh_tokens.remove(&asked["refresh_token"])
    } else {
        let challenge =
            encoded(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, asked["code_verifier"].as_bytes()));
        books.codes.remove(&asked["code"]).filter(|grant| grant["code_challenge"] == challenge)
    };
    let Some(grant) =
        grant.filter(|grant| ["client_id", "resource"].iter().all(|key| grant.get(*key) == asked.get(*key)))
    else {
        return (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))).into_response();
    };
    let scopes =
        grant.get("scope").map_or("", String::as_str).split(' ').filter(|scope| !books.withheld.contains(scope));
    let claims = json!({"sub": grant["sub"], "scope": scopes.collect::<Vec<_>>().join(" ")});
    let (refresh_token, expires_in) = (random(), books.expires_in);
    books.refresh_tokens.insert(refresh_token.clone(), grant.clone());
    drop(books);
    let access_token = issuer.token(&grant["resource"], claims);
    Json(json!({"token_type": "Bearer", "access_token": access_token, "refresh_token": refresh_token, "expires_in": expires_in})).into_response()
}
