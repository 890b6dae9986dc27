//! The styles and scripts, which are part of the binary.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const ASSETS: &[(&str, &str)] = &[
    ("/api.js", include_str!("assets/api.js")),
    ("/board.js", include_str!("assets/board.js")),
    ("/canvas.css", include_str!("assets/canvas.css")),
    ("/canvas.js", include_str!("assets/canvas.js")),
    ("/chat.css", include_str!("assets/chat.css")),
    ("/chat.js", include_str!("assets/chat.js")),
    ("/composer.js", include_str!("assets/composer.js")),
    ("/console.css", include_str!("assets/console.css")),
    ("/console.js", include_str!("assets/console.js")),
    ("/dom.js", include_str!("assets/dom.js")),
    ("/fields.js", include_str!("assets/fields.js")),
    ("/graph.js", include_str!("assets/graph.js")),
    ("/inspector.js", include_str!("assets/inspector.js")),
    ("/job.js", include_str!("assets/job.js")),
    ("/keys.js", include_str!("assets/keys.js")),
    ("/layout.js", include_str!("assets/layout.js")),
    ("/palette.js", include_str!("assets/palette.js")),
    ("/pending.js", include_str!("assets/pending.js")),
    ("/pictures.js", include_str!("assets/pictures.js")),
    ("/pointer.js", include_str!("assets/pointer.js")),
    ("/questions.js", include_str!("assets/questions.js")),
    ("/rank.js", include_str!("assets/rank.js")),
    ("/search.js", include_str!("assets/search.js")),
    ("/values.js", include_str!("assets/values.js")),
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    ASSETS.iter().fold(Router::new(), |router, &(path, body)| {
        let kind = if path.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
        router.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], body) }))
    })
}
