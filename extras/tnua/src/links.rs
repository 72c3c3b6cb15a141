//! Takes an NPC along a link by Tnua's own jump and climb.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ai_director::{
    actor::Pose,
    brain::{ManualCrossings, Route, Travel},
    prelude::*,
    sim::{Axes, Clock},
    space::LinkKind,
};
use bevy_tnua::{
    TnuaScheme,
    builtins::{TnuaBuiltinClimb, TnuaBuiltinWalk},
    prelude::TnuaController,
};

use crate::{DirectorTnuaPlugin, are_links_manual, set_velocity};

/// An NPC is across once it stands within this many metres of the far end.
const ARRIVAL: f32 = 0.3;
/// How far above a ledge its feet go before it moves on to that, in metres.
const CLEARANCE: f32 = 0.1;
/// A link that goes down by more than this many times its length on the ground is stepped off, and not jumped.
const STEEPEST_JUMP: f32 = 0.6;
/// Seconds after which a jump that has not landed at the far end has failed.
const LONGEST_JUMP: f32 = 3.0;
/// The speed limit across a gap, in metres per second.
const FASTEST_LEAP: f32 = 8.0;

/// On an NPC that is on its way along a link.
#[derive(Component)]
pub(crate) struct OnLink {
    kind: LinkKind,
    from: Vec3,
    to: Vec3,
    seconds: f32,
}

pub(crate) fn begin<S: TnuaScheme<Basis = TnuaBuiltinWalk>>(
    mut crossings: MessageReader<Crossing>,
    mut npcs: Query<&mut TnuaController<S>>,
    (plugin, manual, axes): (Res<DirectorTnuaPlugin<S>>, Res<ManualCrossings>, Res<Axes>),
    mut commands: Commands,
) {
    let is_ours = |kind| {
        matches!(kind, LinkKind::Jump | LinkKind::Vault | LinkKind::Ladder)
            && !are_links_manual(&manual)
    };
    for &Crossing {
        npc,
        kind,
        from,
        to,
        ..
    } in crossings.read().filter(|crossing| is_ours(crossing.kind))
    {
        let Ok(mut controller) = npcs.get_mut(npc) else {
            continue;
        };
        let is_a_drop = (from.y - to.y) / axes.units_per_metre()
            > axes.ground(to - from).length() * STEEPEST_JUMP;
        if let Some(jump) = plugin
            .jump
            .filter(|_| kind != LinkKind::Ladder && !is_a_drop)
        {
            controller.action_start(jump(default()));
        }
        commands.entity(npc).try_insert(OnLink {
            kind,
            from,
            to,
            seconds: 0.0,
        });
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Crosser {
    entity: Entity,
    link: &'static mut OnLink,
    pose: &'static Pose,
    locomotion: &'static Locomotion,
    route: Option<&'static Route>,
}

pub(crate) fn cross<S: TnuaScheme<Basis = TnuaBuiltinWalk>>(
    mut npcs: Query<(&mut TnuaController<S>, Crosser)>,
    (plugin, axes, clock): (Res<DirectorTnuaPlugin<S>>, Res<Axes>, Res<Clock>),
    (mut ends, mut commands): (MessageWriter<EndCrossing>, Commands),
) {
    let metre = axes.units_per_metre();
    let jump = plugin.jump.map(|jump| jump(default()).discriminant());
    let climb = plugin.climb.map(|climb| climb(default()).discriminant());
    for (mut controller, mut npc) in &mut npcs {
        let (link, feet) = (
            &mut *npc.link,
            npc.pose.position(&axes).unwrap_or(Vec3::NAN),
        );
        link.seconds += clock.dt();
        let left = (link.to - feet) / metre;
        let is_ladder = link.kind == LinkKind::Ladder;
        let is_standing = controller
            .is_airborne()
            .is_ok_and(|is_airborne| !is_airborne);
        let end = match left.length() < ARRIVAL
            && (is_standing || (is_ladder && left.xz().length() < CLEARANCE))
        {
            true => Some(EndCrossing::Done(npc.entity)),
            false => (!is_ladder && link.seconds > LONGEST_JUMP)
                .then_some(EndCrossing::Failed(npc.entity)),
        };
        if end.is_some()
            || npc
                .route
                .is_none_or(|route| route.travel() != Travel::Crossing)
        {
            ends.write_batch(end);
            jump.into_iter()
                .chain(climb)
                .for_each(|action| controller.action_end(action));
            commands.entity(npc.entity).try_remove::<OnLink>();
            continue;
        }
        let run = npc.locomotion.run.max(npc.locomotion.walk);
        if let Some(climb) = plugin.climb.filter(|_| is_ladder) {
            controller.action_start(climb(link.climb(feet, run * metre * clock.dt(), metre)));
            continue;
        }
        // It goes no faster than it can stop from in the air.
        let braking = controller
            .basis_config
            .as_ref()
            .map_or(0.0, |config| config.air_acceleration / metre);
        let (way, gap) = left.with_y(0.0).normalize_and_length();
        let fastest = if controller.action_discriminant().is_some() {
            FASTEST_LEAP
        } else {
            run
        };
        set_velocity(
            &mut controller,
            way * (braking * gap).sqrt().min(gap / clock.dt()).min(fastest) * metre,
        );
    }
}

impl OnLink {
    /// On a ladder an NPC goes up first and down last, and at most `stride` across on a tick.
    fn climb(&self, feet: Vec3, stride: f32, metre: f32) -> TnuaBuiltinClimb {
        /// The metres left to climb at which it begins to slow down.
        const SLOWING: f32 = 0.7;
        let (top, across) = (self.from.y.max(self.to.y), (self.to - feet).with_y(0.0));
        let is_over = across.length() < CLEARANCE * metre;
        let height = if is_over {
            self.to.y
        } else {
            top + CLEARANCE * 2.0 * metre
        };
        let may_cross = is_over || feet.y > top + CLEARANCE * metre;
        TnuaBuiltinClimb {
            anchor: feet
                + if may_cross {
                    across.clamp_length_max(stride)
                } else {
                    Vec3::ZERO
                },
            desired_climb_motion: Vec3::Y * ((height - feet.y) / metre / SLOWING).clamp(-1.0, 1.0),
            ..default()
        }
    }
}
