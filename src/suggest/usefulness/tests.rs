use super::{panel::*, *};

#[test]
fn sending_as_it_is_is_never_likelier_than_using() {
    for regimes in [&WEIGHTS.words, &WEIGHTS.meaning] {
        for weights in [&regimes.bespoke, &regimes.routine] {
            assert!(weights.as_is < weights.usable && weights.draft != Cues::default());
        }
    }
}

#[test]
fn weights_pass_smoothly_from_one_regime_to_the_other() {
    let at = |precision: f32| {
        WEIGHTS.meaning.blend(&toml::from_str(&format!("precision = {precision:.3}")).unwrap())
    };
    let Regimes { bespoke, routine } = &WEIGHTS.meaning;
    assert_eq!((at(0.0).draft, at(0.9).draft), (bespoke.draft, routine.draft));
    assert!(
        (2.0 * at((BESPOKE + ROUTINE) / 2.0).usable - bespoke.usable - routine.usable).abs() < 1e-3
    );
}

#[test]
fn no_reply_votes_for_itself() {
    let (mut cosines, mut votes) = ([0.0; SEATS], [0.0; SEATS]);
    cosines[..3].copy_from_slice(&[1.0, 0.2, 0.5]);
    votes[..3].copy_from_slice(&[0.7, 0.2, 0.1]);
    assert!((mean(&cosines, &others(&votes, Some(0)), |it| it) - 0.3).abs() < 1e-6);
    assert_eq!(mean(&cosines, &[0.0; SEATS], |it| it), 0.0);
}
