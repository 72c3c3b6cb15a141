//! The random things that the game does between ticks.

use super::*;

/// Half the side of the ground, in metres.
const REACH: f32 = 14.0;

impl Gremlin {
    fn any<C: Component>(&mut self) -> Option<Entity> {
        let all = self.all::<C>();
        self.random.pick(&all).copied()
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.pick(choices).unwrap().clone()
    }

    fn spot(&mut self) -> Vec3 {
        let ground = Vec2::new(
            self.random.between(-REACH, REACH),
            self.random.between(-REACH, REACH),
        );
        self.app.world().resource::<Axes>().vector(ground)
    }

    fn placement(&mut self) -> Transform {
        let up = self.app.world().resource::<Axes>().up();
        Transform::from_translation(self.spot())
            .with_rotation(Quat::from_axis_angle(*up, self.random.between(0.0, 6.3)))
    }

    /// Spawns one more, unless there are `most` with its component.
    fn spawn<C: Component>(&mut self, most: usize, bundle: impl Bundle) {
        if self.all::<C>().len() < most {
            let placement = self.placement();
            let made = self.app.world_mut().resource_mut::<Books>().next();
            self.app.world_mut().spawn((bundle, made, placement));
        }
    }

    fn insert<C: Component>(&mut self, bundle: impl Bundle) -> Option<()> {
        let entity = self.any::<C>()?;
        self.app.world_mut().entity_mut(entity).insert(bundle);
        Some(())
    }

    fn npc(&mut self) -> impl Bundle + use<> {
        let types = self.app.world().resource::<NpcTypes>();
        let all: Vec<_> = types.iter().map(|entry| entry.1).collect();
        self.random.pick(&all).unwrap().components()
    }

    pub(super) fn act(&mut self) -> Option<()> {
        let (spot, placement) = (self.spot(), self.placement());
        match self.random.between(0.0, 44.0) as u32 {
            0..=3 => {
                let npc = self.npc();
                self.spawn::<Brain>(14, npc);
            }
            4 => self.spawn::<Protagonist>(2, Protagonist),
            5 => self.spawn::<Commander>(3, Commander::default()),
            6 => self.spawn::<Director>(2, Director::default()),
            7 if self.random.chance(0.3) => {
                let size = [(); 2].map(|()| self.random.between(0.01, 9.0));
                self.spawn::<Obstacle>(5, Obstacle::rectangle(size[0], size[1]));
                self.spawn::<Door>(2, Door::new(size[0]));
            }
            8..=10 => {
                let entity = self.any::<Made>()?;
                self.app.world_mut().despawn(entity);
            }
            11..=14 => {
                let squad = self.any::<Commander>()?;
                self.insert::<Brain>(MemberOf(squad));
            }
            15 => {
                let base = self.any::<Director>()?;
                self.insert::<Commander>(SquadOf(base));
            }
            16 => {
                let (child, parent) = (self.any::<Actor>()?, self.any::<Made>()?);
                let world = self.app.world_mut();
                let is_root = |entity| world.get::<ChildOf>(entity).is_none();
                match child != parent && is_root(parent) {
                    true => world.entity_mut(child).insert(ChildOf(parent)),
                    false => world.entity_mut(child).remove::<ChildOf>(),
                };
            }
            17..=19 => self.insert::<Actor>(placement)?,
            20 if self.random.chance(0.2) => self.insert::<Made>(placement)?,
            21 | 22 => {
                let (door, state) = (
                    self.any::<Door>()?,
                    self.one_of(&[DoorState::Open, DoorState::Closed, DoorState::Locked]),
                );
                self.app.world_mut().get_mut::<Door>(door)?.state = state;
            }
            23 | 24 => self.edit_tuning(),
            25 if self.random.chance(0.3) => _ = self.app.insert_resource(Tuning::default()),
            26 | 27 => {
                use Condition::*;
                let condition = self.one_of(&[
                    Active,
                    Active,
                    Active,
                    Stunned,
                    Unconscious,
                    Downed,
                    Dead,
                    Absent,
                ]);
                self.insert::<Actor>(condition);
            }
            28 => {
                let vitals = Vitals::new(self.random.between(-5.0, 100.0), 100.0);
                self.insert::<Actor>(vitals);
            }
            29 => {
                let faction = Faction(self.one_of(&[0, 1, 2]));
                self.insert::<Brain>(faction);
            }
            30 => {
                _ = self
                    .app
                    .world_mut()
                    .write_message(Noise::gunfire(spot, 20.0))
            }
            31 => {
                let npc = self.any::<Brain>()?;
                self.app.world_mut().write_message(Impulse::new(npc, spot));
            }
            32 | 33 => {
                let (npc, other) = (self.any::<Brain>()?, self.any::<Actor>()?);
                let other = *self.app.world().get::<StableId>(other)?;
                let order = self.one_of(&[
                    Order::move_to(spot),
                    Order::attack(other),
                    Order::flee(spot, 9.0),
                    Order::interact(other),
                    Order::patrol([spot, placement.translation]),
                    Order::investigate(spot),
                    Order::follow(other, Vec2::X),
                ]);
                self.app
                    .world_mut()
                    .resource_mut::<Orders>()
                    .issue(npc, order.lasting(5.0));
            }
            34 => {
                use ObjectiveKind::*;
                let (squad, kind) = (
                    self.any::<Commander>()?,
                    self.one_of(&[Reinforce, Hold, Withdraw, Investigate, Sweep]),
                );
                self.app
                    .world_mut()
                    .resource_mut::<Orders>()
                    .assign(squad, Objective::new(kind, spot).lasting(9.0));
            }
            35 if self.random.chance(0.3) => {
                let npc = self.any::<Brain>()?;
                self.app.world_mut().entity_mut(npc).remove::<Brain>();
            }
            36 => {
                let (npc, components) = (self.any::<Brain>()?, self.npc());
                let world = self.app.world_mut();
                world
                    .commands()
                    .entity(npc)
                    .queue(Recycle)
                    .insert(components);
                world.flush();
            }
            37 | 38 => {
                let (entity, is_disabled) = (self.any::<Made>()?, self.random.chance(0.3));
                let mut entity = self.app.world_mut().entity_mut(entity);
                match is_disabled {
                    true => entity.insert(Disabled),
                    false => entity.remove::<Disabled>(),
                };
            }
            39 => self.remove_a_component()?,
            40 if self.random.chance(0.1) => {
                let rate = self.one_of(&[30.0, 50.0, 60.0, 64.0, 120.0]);
                self.app
                    .world_mut()
                    .resource_mut::<Time<Fixed>>()
                    .set_timestep_hz(rate);
            }
            _ => {}
        }
        Some(())
    }

    fn remove_a_component(&mut self) -> Option<()> {
        fn without<C: Component>(entity: &mut EntityWorldMut) {
            entity.remove::<C>();
        }
        let removals: [fn(&mut EntityWorldMut); _] = [
            without::<Specialty>,
            without::<Senses>,
            without::<Attacks>,
            without::<Locomotion>,
            without::<Dodge>,
            without::<Home>,
            without::<Figure>,
            without::<Faction>,
            without::<Condition>,
            without::<Vitals>,
            without::<Contacts>,
            without::<Actor>,
            without::<Protagonist>,
            without::<PlayerView>,
            without::<MemberOf>,
            without::<SquadOf>,
            without::<Commander>,
            without::<Director>,
            without::<Turf>,
            without::<Obstacle>,
            without::<Door>,
        ];
        let (entity, remove) = (self.any::<Made>()?, self.one_of(&removals));
        remove(&mut self.app.world_mut().entity_mut(entity));
        Some(())
    }

    /// Scales one number, which may take it out of its range. The cap stays low.
    fn edit_tuning(&mut self) {
        let mut tuning = *self.app.world().resource::<Tuning>();
        let factor = self.one_of(&[0.0, 0.01, 0.5, 2.0, 5.0, -1.0, f32::NAN]);
        let mut field: &mut dyn PartialReflect = &mut tuning;
        while field.reflect_ref().as_struct().is_ok() {
            let ReflectMut::Struct(group) = field.reflect_mut() else {
                return;
            };
            let index = self.random.between(0.0, group.field_len() as f32) as usize;
            field = group.field_at_mut(index).unwrap();
        }
        if let Some(real) = field.try_downcast_mut::<f32>() {
            *real *= factor;
        } else if let Some(count) = field.try_downcast_mut::<u32>() {
            *count = (*count as f32 * factor) as u32;
        } else if let Some(switch) = field.try_downcast_mut::<bool>() {
            *switch = !*switch;
        }
        tuning.spawning.cap = 20;
        // A bad edit is left for a tick, and then undone, or no later one would take effect.
        let before = std::mem::replace(&mut *self.app.world_mut().resource_mut::<Tuning>(), tuning);
        if tuning.check().is_err() {
            self.app.update();
            self.app.insert_resource(before);
        }
    }
}
