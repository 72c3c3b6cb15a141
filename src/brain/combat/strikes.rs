//! Starting attacks, stepping their phases, and the test of whether a strike hit.

use bevy::ecs::query::QueryData;
use bevy::{prelude::*, utils::Parallel};

use super::dodge::Dodging;
use crate::actor::{
    ActorIndex, Awake, Coasting, Condition, Figure, IndexedActor, Modifiers, Pose,
    status::awareness::Awareness,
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
use crate::sim::{Clock, Inbox, Outbox, Point, RunSeed, StableId, parallel};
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
    coasting: &'static mut Coasting,
    dodging: &'static Dodging,
    turn: &'static mut AttackToken,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    attacks: &'static Attacks,
    attacking: &'static mut Attacking,
    readiness: &'static mut AttackCooldowns,
}

fn is_in_arc(attack: &Attack, facing: Vec2, toward: Vec2) -> bool {
    facing.dot(toward) >= toward.length() * ops::cos(attack.arc.to_radians() / 2.0) - 1e-6
}

fn hits(attack: &Attack, at: Point, pose: &Pose, radius: f32, target: &IndexedActor) -> bool {
    let distance = at.distance(target.at);
    let in_arc = is_in_arc(attack, pose.facing, target.at.ground - at.ground);
    target.condition.is_standing()
        && (distance <= radius + target.radius
            || (distance <= attack.range.min(attack.hit_range) && in_arc))
}

pub(crate) fn cool_down(
    mut npcs: Query<(&Coasting, &mut AttackCooldowns, &Modifiers, &Attacking), Awake>,
    clock: Res<Clock>,
    knobs: Res<EffectiveKnobs>,
) {
    parallel::for_each_cheap(
        &mut npcs,
        |(coasting, mut readiness, modifiers, attacking)| {
            if coasting.0 || readiness.0.is_none() {
                return;
            }
            readiness.0.take_if(|arms| {
                let seconds = clock.since(std::mem::replace(&mut arms.cooled, clock.tick()));
                for wait in &mut arms.waits {
                    *wait = (*wait - knobs.fire_rate * modifiers.attack_rate * seconds).max(0.0);
                }
                attacking.0.is_none() && arms.waits.iter().all(|&wait| wait == 0.0)
            });
        },
    );
}

/// Enough to tell that an NPC has nothing to do in a fight, which most have not.
type Glimpse<'a> = (Entity, &'a Coasting, &'a Attacking, &'a AttackToken);

pub(crate) fn fight(
    mut npcs: ParamSet<(Query<Glimpse>, Query<Fighter>)>,
    (census, layout, knobs): (Res<ActorIndex>, Res<Layout>, Res<EffectiveKnobs>),
    (clock, seed, counter): (Res<Clock>, Res<RunSeed>, Res<CounterTactics>),
    (mut strikes, mut shots): (Outbox<Strike>, Outbox<Shot>),
    mut drives: Inbox<DriveAttack>,
) {
    let axes = layout.axes;
    let drives = drives.read();
    let busy = Parallel::<Vec<_>>::default();
    parallel::for_each_cheap(&mut npcs.p0(), |(npc, coasting, attacking, turn)| {
        let is_busy = match attacking.0 {
            Some(swing) => {
                !coasting.0
                    || !drives.is_empty()
                    || swing.phase == AttackPhase::Strike
                    || swing.progress(clock.tick()) >= 1.0
            }
            None => !coasting.0 && matches!(turn, AttackToken::Granted(_)),
        };
        if is_busy {
            busy.borrow_local_mut().push(npc);
        }
    });
    let mut fight = |mut npc: FighterItem| {
        let rate = knobs.fire_rate * npc.modifiers.attack_rate;
        let Some(at) = npc.pose.at.filter(|_| npc.condition.can_act()) else {
            npc.attacking.set_if_neq(default());
            return;
        };
        let believed = |target| {
            let contact = npc.contacts.about(Subject::Actor(target))?;
            Some((
                axes.point(expected_position(contact, &clock)),
                axes.ground(contact.velocity),
            ))
        };

        let Some(swing) = npc.attacking.0 else {
            let AttackToken::Granted(claim) = *npc.turn else {
                return;
            };
            let index = claim.attack as usize;
            let Some((attack, (aim, _))) = npc.attacks.get(index).zip(believed(claim.target))
            else {
                return;
            };
            let starts = rate > 0.0
                && npc.dodging.velocity().is_none()
                && npc.readiness.is_ready(claim.attack)
                && (attack.min_range..=attack.range).contains(&at.distance(aim))
                && is_in_arc(attack, npc.pose.facing, aim.ground - at.ground)
                && (attack.kind == AttackKind::Ranged || !layout.stops_a_blow(at, aim));
            if starts {
                let readiness = &mut **npc.readiness.0.get_or_insert_default();
                readiness.cooled = clock.tick();
                readiness.waits.resize(npc.attacks.len(), 0.0);
                readiness.waits[index] = attack.interval;
                (readiness.target, readiness.aim) = (Some(claim.target), aim);
                npc.attacking.0 = Some(Swing::begin(
                    claim.attack,
                    attack,
                    AttackPhase::WindUp,
                    &clock,
                ));
                *npc.turn = AttackToken::Taken(claim);
            }
            return;
        };
        let is_cancelled = drives.contains(&DriveAttack::Cancel(npc.entity));
        let Some(attack) = npc
            .attacks
            .get(swing.attack as usize)
            .filter(|_| !is_cancelled)
        else {
            (npc.attacking.0, npc.coasting.0) = (None, false);
            return;
        };
        let readiness = &mut **npc.readiness.0.get_or_insert_default();
        if swing.phase == AttackPhase::WindUp
            && let Some((mut aim, velocity)) = readiness.target.and_then(believed)
        {
            if attack.kind == AttackKind::Ranged {
                let lead = attack.lead.lerp(1.0, counter.directive().aim_lead);
                aim.ground += velocity * lead * at.distance(aim) / attack.shot_speed;
            }
            readiness.aim = aim;
        }
        let is_over = attack.timing == Timing::Clock && swing.progress(clock.tick()) >= 1.0;
        if is_over || drives.contains(&DriveAttack::Advance(npc.entity)) {
            // It stops short of where it believes the target to be.
            let room = at.ground.distance(readiness.aim.ground)
                - npc.figure.radius
                - Figure::default().radius;
            let lunges = swing.phase == AttackPhase::WindUp && attack.kind == AttackKind::Melee;
            let metres = if lunges {
                attack.lunge.min(room).max(0.0)
            } else {
                0.0
            };
            readiness.lunge = npc.pose.facing * metres / attack.strike.max(clock.dt());
            let next = match swing.phase {
                AttackPhase::WindUp => Some(AttackPhase::Strike),
                AttackPhase::Strike => Some(AttackPhase::Recovery),
                AttackPhase::Recovery => None,
            };
            npc.attacking.0 = next.map(|phase| Swing::begin(swing.attack, attack, phase, &clock));
            npc.coasting.0 = false;
        }
        let striking = npc
            .attacking
            .0
            .is_some_and(|now| now.phase == AttackPhase::Strike);
        let Some(target) = readiness.target.filter(|_| striking) else {
            return;
        };
        let damage = attack.damage * npc.effects.damage * npc.modifiers.damage;
        match attack.kind {
            AttackKind::Melee => {
                let victim = census.get(target).filter(|victim| {
                    hits(attack, at, npc.pose, npc.figure.radius, victim)
                        && !layout.stops_a_blow(at, victim.at)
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
                let unseen = || readiness.aim.raised(Figure::default().seen_height);
                let mark = npc
                    .awareness
                    .of(target)
                    .map_or_else(unseen, |meter| meter.seen_point(readiness.aim));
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
        readiness.target = None;
    };
    let mut fighters = npcs.p1();
    let mut busy = fighters.iter_many_mut(parallel::sorted(busy, |&npc| npc));
    while let Some(npc) = busy.fetch_next() {
        fight(npc);
    }
    strikes.send();
    shots.send();
}
