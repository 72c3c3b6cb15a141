//! Role assignment: by each member's speed and firepower.

use std::collections::BTreeMap;

use crate::brain::AttackKind;
use crate::commander::{CommanderView, MemberView, Role};
use crate::settings::settings;
use crate::sim::StableId;

settings! {
    /// Who is fit for which [`Role`].
    pub struct RoleTuning {
        /// The running speed that makes a scout, in metres per second.
        scout_speed: f32 = 4.5, [0, 100, "m/s"];
        /// A squad has one scout for every this many members, or part of that.
        members_per_scout: u32 = 5, [1, 1000];
        /// How many handlers stay near each scout.
        handlers: u32 = 2, [0, 100];
        /// A member with a gun is an anchor if it runs no faster than this, in metres per second.
        anchor_speed: f32 = 2.6, [0, 100, "m/s"];
        /// So is one whose guns do this much damage per second.
        anchor_damage: f32 = 20.0, [0, 1e9, "/s"];
        /// The radius of the area that an anchor holds, in metres.
        anchor_radius: f32 = 4.0, [1, 100, "m"];
    }
}

fn firepower(member: &MemberView) -> f32 {
    let attacks = member.attacks.iter();
    let guns = attacks.filter(|attack| attack.kind == AttackKind::Ranged);
    guns.map(|gun| gun.damage / gun.interval).sum()
}

/// Assigns each member a role. A member keeps its role from `before` while that role is still needed.
pub(crate) fn assign(
    view: &CommanderView,
    before: &BTreeMap<StableId, Role>,
) -> BTreeMap<StableId, Role> {
    let tuning = &view.tuning.roles;
    let mut roles = BTreeMap::new();
    let mut rest = Vec::with_capacity(view.members.len());
    for member in &view.members {
        let (firepower, speed) = (firepower(member), member.locomotion.run);
        let is_heavy = speed <= tuning.anchor_speed || firepower >= tuning.anchor_damage;
        match member.locomotion.can_move() {
            false => _ = roles.insert(member.id, Role::Sentinel),
            true if firepower > 0.0 && is_heavy => _ = roles.insert(member.id, Role::Anchor),
            true => rest.push(member),
        }
    }
    let mut fill = |role: Role, wanted: usize, least_speed: f32| {
        if wanted == 0
            || !rest
                .iter()
                .any(|member| member.locomotion.run >= least_speed)
        {
            return 0;
        }
        rest.sort_by(|a, b| {
            let is_new = |member: &MemberView| before.get(&member.id) != Some(&role);
            let by_speed = b.locomotion.run.total_cmp(&a.locomotion.run);
            let by_incumbency = is_new(a).cmp(&is_new(b));
            by_incumbency.then(by_speed).then(a.id.cmp(&b.id))
        });
        let fit = rest.extract_if(.., |member| member.locomotion.run >= least_speed);
        let chosen = fit.take(wanted);
        chosen.map(|member| roles.insert(member.id, role)).count()
    };
    let per_scout = tuning.members_per_scout as usize;
    let wanted = view.members.len().div_ceil(per_scout);
    let scouts = fill(Role::Scout, wanted, tuning.scout_speed);
    fill(Role::Handler, scouts * tuning.handlers as usize, 0.0);
    roles.extend(rest.iter().map(|member| (member.id, Role::Trooper)));
    roles
}

#[cfg(test)]
mod tests {
    use super::{Role::*, *};
    use crate::brain::{Attack, Attacks};
    use crate::commander::view::fixtures::squad;

    #[test]
    fn roles_go_by_speed_and_weapon() {
        let mut view = squad(&[0.0, 2.0, 5.0, 3.5, 3.5, 3.5]);
        view.members[1].attacks = Attacks::new([Attack::ranged()]);
        let roles = Vec::from_iter(assign(&view, &BTreeMap::new()).into_values());
        assert_eq!(roles, [Sentinel, Anchor, Scout, Handler, Handler, Trooper]);
    }

    #[test]
    fn a_scout_keeps_its_role_beside_a_faster_member() {
        let before = BTreeMap::from([(StableId::chosen(2), Scout)]);
        let roles = assign(&squad(&[6.0, 5.0]), &before);
        assert_eq!(Vec::from_iter(roles.into_values()), [Handler, Scout]);
    }
}
