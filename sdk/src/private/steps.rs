//! Which numbers a [`Progress`](crate::Progress) can count in. The marker keeps the impls apart, and is inferred.

#[diagnostic::on_unimplemented(message = "progress can't be counted in `{Self}`", label = "give an integer or a float")]
pub trait Steps<Marker> {
    fn count(self) -> f64;
}

pub enum Exact {}
/// For the integers that an `f64` holds exactly only up to 2^53.
pub enum Rounded {}

#[diagnostic::do_not_recommend]
impl<T: Into<f64>> Steps<Exact> for T {
    fn count(self) -> f64 {
        self.into()
    }
}

macro_rules! rounded {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Steps<Rounded> for $type {
            #[inline]
            fn count(self) -> f64 {
                self as f64
            }
        }
    )*};
}

rounded!(usize, isize, u64, i64, u128, i128);
