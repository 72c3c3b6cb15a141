//! The lab's statistics.

use bevy_ai_director::lab::Paired;

#[test]
fn the_interval_is_students_for_the_paired_differences() {
    // The differences are 1, 2, 3, 4 and 5: their standard error is 0.7071, and t is 2.7764.
    let paired = Paired::of(&[
        (10.0, 11.0),
        (50.0, 52.0),
        (0.0, 3.0),
        (7.0, 11.0),
        (3.0, 8.0),
    ])
    .unwrap();
    assert_eq!(
        (paired.baseline, paired.variant, paired.difference),
        (14.0, 17.0, 3.0)
    );
    assert!(
        (paired.low - 1.0368).abs() < 1e-3 && (paired.high - 4.9632).abs() < 1e-3,
        "{paired:?}"
    );
    assert_eq!(Paired::of(&[(1.0, 2.0)]), None);
}
