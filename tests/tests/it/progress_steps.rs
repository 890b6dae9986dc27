//! The numbers that progress is counted in.

use helve::Progress;

fn counts(progress: &Progress) -> [f64; 2] {
    [progress.done().unwrap(), progress.total().unwrap()]
}

#[test]
fn lengths_and_wide_integers_count() {
    let items = ["a", "b", "c"];
    let index = items.iter().position(|item| *item == "b").unwrap();
    assert_eq!(counts(&Progress::new(index, items.len())), [1.0, 3.0]);
    assert_eq!(counts(&Progress::new(1_i64, 5_000_000_000_u64)), [1.0, 5e9]);
}

#[test]
fn literals_need_no_suffix() {
    assert_eq!(counts(&Progress::new(1, 3)), [1.0, 3.0]);
    assert_eq!(counts(&Progress::new(0.5, 1.0)), [0.5, 1.0]);
}

#[test]
fn whatever_becomes_a_float_counts() {
    struct Percent(u8);

    impl From<Percent> for f64 {
        fn from(percent: Percent) -> Self {
            percent.0.into()
        }
    }

    fn of_a_hundred(done: impl Into<f64>) -> Progress {
        Progress::new(done, 100)
    }

    assert_eq!(counts(&Progress::new(Percent(7), 100_u8)), [7.0, 100.0]);
    assert_eq!(of_a_hundred(Percent(7)), of_a_hundred(7.0_f32));
}
