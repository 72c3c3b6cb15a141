//! Attack execution: cool-downs, the wind-up, strike and recovery phases, melee hit tests and shots.

use bevy::{ecs::query::QueryData, prelude::*};

use super::{claimants::Claimants, dodge::Dodging};
use crate::actor::{
    ActorIndex, Condition, DueList, Figure, Modifiers, Pose, Thinks, status::awareness::Awareness,
};
use crate::brain::{
    Attack, AttackKind, AttackPhase, Attacking, Attacks, DriveAttack, Effects, Shot, Strike, Swing,
    Timing,
    attack::{cooldowns::AttackCooldowns, token::AttackToken},
    intent::expected_position,
};
use crate::knowledge::Contacts;
use crate::pacing::{CounterTactics, EffectiveKnobs};
use crate::perception::Subject;
use crate::sim::{Clock, Inbox, Outbox, Point, RunSeed, StableId};
use crate::space::Layout;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Fighter {
    entity: Entity,
    id: &'static StableId,
    pose: &'static Pose,
    figure: &'static Figure,
    condition: &'static Condition,
    modifiers: &'static Modifiers,
    effects: &'static Effects,
    dodging: &'static Dodging,
    token: &'static mut AttackToken,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    attacks: &'static Attacks,
    attacking: &'static mut Attacking,
    cooldowns: &'static mut AttackCooldowns,
}

fn is_in_arc(attack: &Attack, facing: Vec2, toward: Vec2) -> bool {
    facing.dot(toward) >= toward.length() * ops::cos(attack.arc.to_radians() / 2.0) - 1e-6
}

/// The melee hit test. `touching` is the sum of both radii: within it the arc does not matter.
fn strike_hits(attack: &Attack, at: Point, facing: Vec2, target: Point, touching: f32) -> bool {
    let distance = at.distance(target);
    let in_arc = is_in_arc(attack, facing, target.ground - at.ground);
    distance <= touching || (distance <= attack.range.min(attack.hit_range) && in_arc)
}

pub(crate) fn tick_cooldowns(
    mut npcs: Query<(&mut AttackCooldowns, &Modifiers, &Attacking), Thinks>,
    (due, clock): (Res<DueList>, Res<Clock>),
    knobs: Res<EffectiveKnobs>,
) {
    due.for_each_busy(&mut npcs, |(mut cooldowns, modifiers, attacking)| {
        if cooldowns.0.is_none() {
            return;
        }
        cooldowns.0.take_if(|state| {
            let seconds = clock.since(std::mem::replace(&mut state.cooled, clock.tick()));
            for wait in &mut state.waits {
                *wait = (*wait - knobs.fire_rate * modifiers.attack_rate * seconds).max(0.0);
            }
            attacking.0.is_none() && state.waits.iter().all(|&wait| wait == 0.0)
        });
    });
}

/// A narrow query for skipping NPCs with no attack to start or advance.
type BusyCheck<'a> = (Entity, &'a Attacking, &'a AttackToken);

pub(crate) fn advance_attacks(
    mut npcs: ParamSet<(Query<BusyCheck>, Query<Fighter>)>,
    (actors, layout, knobs): (Res<ActorIndex>, Res<Layout>, Res<EffectiveKnobs>),
    (clock, seed, counter): (Res<Clock>, Res<RunSeed>, Res<CounterTactics>),
    (mut strikes, mut shots): (Outbox<Strike>, Outbox<Shot>),
    (claimants, mut due): (Res<Claimants>, ResMut<DueList>),
    mut drives: Inbox<DriveAttack>,
) {
    let axes = layout.axes;
    let drives = drives.read();
    let is_busy = |&(npc, attacking, token): &BusyCheck| match attacking.0 {
        Some(swing) => {
            !drives.is_empty()
                || swing.phase == AttackPhase::Strike
                || swing.progress(clock.tick()) >= 1.0
                || due.contains(npc)
        }
        None => matches!(token, AttackToken::Granted(_)) && due.contains(npc),
    };
    let checks = npcs.p0();
    let busy = checks.iter_many(claimants.iter()).filter(is_busy);
    let busy = Vec::from_iter(busy.map(|(npc, ..)| npc));
    let mut advance = |mut npc: FighterItem| {
        let rate = knobs.fire_rate * npc.modifiers.attack_rate;
        let Some(at) = npc.pose.at.filter(|_| npc.condition.can_act()) else {
            npc.attacking.set_if_neq(default());
            return;
        };
        let believed = |target| {
            let contact = npc.contacts.about(Subject::Actor(target))?;
            let position = axes.point(expected_position(contact, &clock));
            Some((position, axes.ground(contact.velocity)))
        };

        let Some(swing) = npc.attacking.0 else {
            let AttackToken::Granted(claim) = *npc.token else {
                return;
            };
            let index = claim.attack as usize;
            let Some((attack, (aim, _))) = npc.attacks.get(index).zip(believed(claim.target))
            else {
                return;
            };
            let starts = rate > 0.0
                && npc.dodging.velocity().is_none()
                && npc.cooldowns.is_ready(claim.attack)
                && attack.can_start_at(at.distance(aim))
                && is_in_arc(attack, npc.pose.facing, aim.ground - at.ground)
                && (attack.kind == AttackKind::Ranged || !layout.blocks_melee(at, aim));
            if starts {
                let state = &mut **npc.cooldowns.0.get_or_insert_default();
                state.cooled = clock.tick();
                state.waits.resize(npc.attacks.len(), 0.0);
                state.waits[index] = attack.interval;
                (state.target, state.aim) = (Some(claim.target), aim);
                let swing = Swing::begin(claim.attack, attack, AttackPhase::WindUp, &clock);
                npc.attacking.0 = Some(swing);
                *npc.token = AttackToken::Taken(claim);
            }
            return;
        };
        let is_cancelled = drives.contains(&DriveAttack::Cancel(npc.entity));
        let attack = npc.attacks.get(swing.attack as usize);
        let Some(attack) = attack.filter(|_| !is_cancelled) else {
            npc.attacking.0 = None;
            due.wake(npc.entity);
            return;
        };
        let state = &mut **npc.cooldowns.0.get_or_insert_default();
        if swing.phase == AttackPhase::WindUp
            && let Some((mut aim, velocity)) = state.target.and_then(believed)
        {
            if attack.kind == AttackKind::Ranged {
                let lead = attack.lead.lerp(1.0, counter.directive().aim_lead);
                aim.ground += velocity * lead * at.distance(aim) / attack.shot_speed;
            }
            state.aim = aim;
        }
        let is_over = attack.timing == Timing::Clock && swing.progress(clock.tick()) >= 1.0;
        if is_over || drives.contains(&DriveAttack::Advance(npc.entity)) {
            // The lunge stops short of the target's believed position.
            let room =
                at.ground.distance(state.aim.ground) - npc.figure.radius - Figure::default().radius;
            let lunges = swing.phase == AttackPhase::WindUp && attack.kind == AttackKind::Melee;
            let metres = if lunges {
                attack.lunge.min(room).max(0.0)
            } else {
                0.0
            };
            state.lunge = npc.pose.facing * metres / attack.strike.max(clock.dt());
            let next = match swing.phase {
                AttackPhase::WindUp => Some(AttackPhase::Strike),
                AttackPhase::Strike => Some(AttackPhase::Recovery),
                AttackPhase::Recovery => None,
            };
            npc.attacking.0 = next.map(|phase| Swing::begin(swing.attack, attack, phase, &clock));
            due.wake(npc.entity);
        }
        let striking = npc.attacking.0.map(|swing| swing.phase) == Some(AttackPhase::Strike);
        let Some(target) = state.target.filter(|_| striking) else {
            return;
        };
        let damage = attack.damage * npc.effects.damage * npc.modifiers.damage;
        match attack.kind {
            AttackKind::Melee | AttackKind::Contact => {
                let victim = actors.get(target).filter(|victim| {
                    let touching = npc.figure.radius + victim.radius;
                    victim.condition.is_standing()
                        && strike_hits(attack, at, npc.pose.facing, victim.at, touching)
                        && !layout.blocks_melee(at, victim.at)
                });
                let Some(victim) = victim else {
                    return;
                };
                let way = (victim.at.ground - at.ground).normalize_or(npc.pose.facing);
                let strike = Strike {
                    attacker: npc.entity,
                    target: victim.entity,
                    attack: attack.name.clone(),
                    damage,
                    direction: axes.lift(way),
                };
                strikes.push(*npc.id, strike);
            }
            AttackKind::Ranged => {
                let mut random = seed.stream(*npc.id, "aim", clock.tick());
                let stray =
                    Vec2::from_angle(random.between(-1.0, 1.0) * attack.spread.to_radians());
                let unseen = || state.aim.raised(Figure::default().seen_height);
                let meter = npc.awareness.of(target);
                let mark = meter.map_or_else(unseen, |meter| meter.seen_point(state.aim));
                let eye = at.raised(npc.figure.eye_height);
                let way = stray.rotate(mark.ground - eye.ground);
                let way = axes.position(Point::new(way, mark.height - eye.height));
                let way = way.normalize_or(axes.lift(npc.pose.facing));
                let shot = Shot {
                    shooter: npc.entity,
                    attack: attack.name.clone(),
                    from: axes.position(eye),
                    velocity: way * attack.shot_speed * axes.units_per_metre(),
                    damage,
                };
                shots.push(*npc.id, shot);
            }
        }
        state.target = None;
    };
    let mut fighters = npcs.p1();
    let mut busy = fighters.iter_many_mut(busy);
    while let Some(npc) = busy.fetch_next() {
        advance(npc);
    }
    strikes.send();
    shots.send();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strike_hits_within_range_and_arc_or_on_contact() {
        let mut attack = Attack::melee();
        let hits = |attack: &Attack, x, y| {
            let target = Point::new(Vec2::new(x, y), 0.0);
            strike_hits(attack, Point::default(), Vec2::X, target, 0.8)
        };
        assert!(hits(&attack, 1.0, 1.0), "45° off, in a 100° arc");
        assert!(!hits(&attack, 0.5, 1.0), "63° off");
        assert!(!hits(&attack, 1.6, 0.0), "out of range");
        assert!(hits(&attack, -0.7, 0.0), "behind, but touching");
        attack.hit_range = 1.0;
        assert!(!hits(&attack, 1.2, 0.0), "past the hit range");
    }
}
