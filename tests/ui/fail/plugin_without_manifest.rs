fn review() -> helve::catalog::Plugin {
    helve::plugin!("plugins/review")
}

fn main() {}
