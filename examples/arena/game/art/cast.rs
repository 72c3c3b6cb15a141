//! The build and the colours of each kind of character.

use bevy::{color::palettes::tailwind::*, platform::collections::HashMap, prelude::*};

/// Which parts a character has, and how they move.
#[derive(Clone, Copy)]
pub enum Build {
    /// A person with a helmet, and a gun of this length, where the shoulders are 2 wide.
    Soldier(f32),
    /// A person with empty hands.
    Townsperson,
    /// A person with reaching arms.
    Ghoul,
    /// Wide, with heavy fists and this many spikes on its back.
    Brute(u8),
    /// Four legs and a tail.
    Beast,
    /// Few parts, as there may be thousands.
    Beetle,
    /// Round and pulsing, with this many boils.
    Blob(u8),
    Camera,
}

#[derive(Clone, Copy)]
pub struct Look {
    pub build: Build,
    pub body: LinearRgba,
    /// The head, and whatever else stands out.
    pub trim: LinearRgba,
}

#[derive(Resource)]
pub struct Cast(HashMap<&'static str, Look>);

impl Cast {
    /// The look of an NPC type, of the `"player"` or of a `"teammate"`.
    pub fn get(&self, name: &str) -> Look {
        *self.0.get(name).unwrap_or_else(|| &self.0["other"])
    }
}

impl Default for Cast {
    fn default() -> Self {
        use Build::*;
        let looks = [
            ("player", Soldier(1.5), GREEN_500, GREEN_100),
            ("teammate", Soldier(1.5), TEAL_600, TEAL_200),
            ("companion", Soldier(1.5), TEAL_600, TEAL_200),
            ("guard", Soldier(1.5), BLUE_500, SKY_200),
            ("watchman", Soldier(1.5), BLUE_500, AMBER_200),
            ("infantry", Soldier(1.7), SKY_500, SLATE_200),
            ("gunner", Soldier(2.1), INDIGO_500, INDIGO_200),
            ("sniper", Soldier(2.9), PURPLE_600, CYAN_300),
            ("civilian", Townsperson, STONE_400, YELLOW_800),
            ("cook", Townsperson, STONE_200, STONE_50),
            ("animal", Beast, AMBER_800, AMBER_600),
            ("fox", Beast, ORANGE_500, ORANGE_100),
            ("camera", Camera, SLATE_300, RED_500),
            ("grunt", Ghoul, ROSE_600, ROSE_200),
            ("wanderer", Ghoul, STONE_500, ROSE_200),
            ("revenant", Ghoul, VIOLET_600, VIOLET_200),
            ("howler", Ghoul, SLATE_200, AMBER_300),
            ("runner", Beast, YELLOW_500, YELLOW_200),
            ("leaper", Beast, ORANGE_600, AMBER_300),
            ("lurker", Beast, ORANGE_700, AMBER_300),
            ("tank", Brute(3), RED_700, RED_300),
            ("brute", Brute(5), RED_600, ORANGE_200),
            ("bulwark", Brute(0), BLUE_700, SKY_200),
            ("boss", Brute(7), FUCHSIA_700, PINK_200),
            ("warden", Brute(7), FUCHSIA_700, PINK_200),
            ("splitter", Blob(3), LIME_600, LIME_300),
            ("spitter", Blob(5), LIME_700, YELLOW_300),
            ("shard", Beetle, LIME_500, LIME_200),
            ("swarmer", Beetle, ROSE_600, ORANGE_200),
            ("crawler", Beetle, ROSE_600, ORANGE_200),
            ("other", Townsperson, VIOLET_400, VIOLET_100),
        ];
        Self(HashMap::from(looks.map(|(name, build, body, trim)| {
            let (body, trim) = (body.into(), trim.into());
            (name, Look { build, body, trim })
        })))
    }
}
