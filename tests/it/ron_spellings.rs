//! Every way of writing a value in RON reads as the same thing.

use bevy_ai_director::{
    pacing::{Phase, Takeover},
    sandbox::Scenario,
    space::LevelMesh,
    spawning::*,
};
use ron::ser::PrettyConfig;

use crate::harness::*;

fn types(file: impl AsRef<[u8]>) -> Result<NpcTypes, String> {
    NpcTypes::default()
        .overlaid(file.as_ref())
        .map_err(|fault| fault.to_string())
}

#[test]
fn a_specialty_in_any_spelling_leaves_every_other_field_alone() {
    let read = |specialty: &str| {
        types(format!(
            r#"(types: {{"fox": (health: 75), "tank": (specialty: {specialty})}})"#
        ))
        .unwrap()
    };
    let plain = read(r#"(name: "sniper")"#);
    assert_eq!(plain.get("fox").unwrap().locomotion.run, 6.0);
    assert_eq!(
        plain.get("tank").unwrap().health,
        NpcTypes::default().get("tank").unwrap().health
    );
    for specialty in [
        r#"Some(name: "sniper")"#,
        r#"Some((name: "sniper"))"#,
        r#"Some((name: "sniper", with: Some(())))"#,
    ] {
        assert_eq!(read(specialty), plain, "{specialty}");
    }
}

#[test]
fn what_ron_itself_writes_is_read() {
    let mix = Composition::of("grunt");
    let mut plan = SpawnPlan::default()
        .with_texture(Texture::new(mix.clone()))
        .with_cue(
            When::At(1.0),
            Action::Wave(Wave::new(5.0, mix.clone()).shaped(Shape::Tagged("gate".into()))),
        )
        .with_cue(
            When::On("go".into()),
            Action::Place(Placed::new("tank", Vec3::X)),
        )
        .with_cue(
            When::Near {
                at: Vec3::Y,
                radius: 2.0,
            },
            Action::TakeOver(Takeover::new(Phase::Peak)),
        );
    plan.reinforcements = Some(Texture::new(mix));
    let named = ron::ser::to_string_pretty(&plan, PrettyConfig::new().struct_names(true));
    for text in [
        ron::to_string(&plan).unwrap(),
        named.unwrap(),
        plan.to_ron(),
    ] {
        assert_eq!(
            SpawnPlan::from_ron(text.as_bytes()),
            Ok(plan.clone()),
            "{text}"
        );
    }

    let tuning = edited(|tuning: &mut Tuning| tuning.knowledge.call_time = 2.0);
    assert_eq!(
        Tuning::default().overlaid(ron::to_string(&tuning).unwrap().as_bytes()),
        Ok(tuning)
    );

    let mut kind = NpcTypes::default().get("bulwark").unwrap().clone();
    kind.figure.forward = Some(Dir3::X);
    let read = types(format!(
        r#"(types: {{"bulwark": {}}})"#,
        ron::to_string(&kind).unwrap()
    ));
    assert_eq!(read.unwrap().get("bulwark"), Some(&kind));
}

#[test]
fn one_file_may_mix_the_spellings() {
    let read = |wave: &str, size: &str, help: &str| {
        let file = format!(
            r#"(props: [(at: (5, 5), size: {size})], spawns: (reinforcements: {help}, cues: [
                (when: At(0), action: Wave(budget: 2, mix: {{"grunt": 1}})), (when: At(9), action: Wave{wave})]))"#
        );
        let scenario = Scenario::from_ron(file.as_bytes()).unwrap();
        (scenario.props[0].size, scenario.spawns)
    };
    let (mix, wrapped) = (r#"(mix: {"grunt": 1})"#, r#"((mix: {"grunt": 1}))"#);
    assert_eq!(
        read(wrapped, "Some((2, 3))", &format!("Some{wrapped}")),
        read(mix, "(2, 3)", mix)
    );
    assert_eq!(
        read(mix, "Some(2, 3)", &format!("Some{mix}")),
        read(mix, "(2, 3)", mix)
    );
    let forward = |text: &str| {
        types(format!(
            r#"(types: {{"fox": (figure: (forward: {text}))}})"#
        ))
        .unwrap()
    };
    for text in ["Some((1, 0, 0))", "Some(((1, 0, 0)))", "(1, 0, 0)"] {
        assert_eq!(forward(text), forward("((1, 0, 0))"));
    }
}

#[test]
fn a_windows_accent_is_harmless_in_a_comment_and_refused_in_a_name() {
    let tuning = Tuning::default().overlaid(b"// r\xe9glages\n(knowledge: (call_time: 2))");
    assert_eq!(tuning.unwrap().knowledge.call_time, 2.0);
    assert!(SpawnPlan::from_ron(b"( /* \xe9t\xe9 */ )").is_ok());
    assert!(
        types(b"(types: {\"tank\": (specialty: (name: \"sniper\", with: ( // \xe9\n)))})").is_ok()
    );
    assert!(Scenario::from_ron(b"(// \xe9\n)").is_ok());
    assert!(TileGrid::from_map(b"# caf\xe9\nheight 1\nwidth 1\nmap\n.\n").is_ok());
    assert!(
        LevelMesh::from_obj(b"# caf\xe9\no caf\xe9\nv 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3").is_ok()
    );
    let cause = types(b"(types: {\n\"b\xeate\": ()})").unwrap_err();
    assert!(
        cause.starts_with("line 2") && cause.contains("save the file as UTF-8"),
        "{cause}"
    );
}
