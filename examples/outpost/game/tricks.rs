//! What the intruder can do to get by unseen: change clothes, put out a lamp, cut the alarm, and hide.

use bevy::prelude::*;
use bevy_ai_director::{
    actor::{Crime, Disguise, HidingIn},
    brain::SmartObject,
    prelude::*,
    space::{Lamp, LampState},
};

use super::{
    household::Laundry,
    intruder::{Deed, Intruder, Out, REACH},
};

type Trickster<'a> = (Entity, &'a mut Intruder, &'a Transform, Has<HidingIn>);

pub fn play(
    intruder: Single<Trickster>,
    laundry: Query<&Transform, With<Laundry>>,
    fallen: Query<&Transform, (With<Out>, With<MemberOf>)>,
    mut lamps: Query<(&Transform, &mut Lamp)>,
    mut objects: Query<(Entity, &Transform, &mut SmartObject)>,
    mut commands: Commands,
) {
    let (me, mut intruder, at, is_hiding) = intruder.into_inner();
    if intruder.deed.take_if(|deed| *deed == Deed::Trick).is_none() {
        return;
    }
    let is_at_hand = |there: &Transform| {
        let offset = there.translation - at.translation;
        offset.xz().length() < REACH && (-1.2..1.8).contains(&offset.y)
    };
    let object = objects.iter_mut().find(|(_, there, object)| {
        is_at_hand(there)
            && [SmartObject::HIDE, SmartObject::ALARM].contains(&object.activity.as_str())
    });
    let mut me = commands.entity(me);
    let is_a_crime = if is_hiding {
        me.remove::<HidingIn>();
        false
    } else if fallen.iter().any(is_at_hand) {
        me.insert(Disguise::new("guard"));
        false
    } else if laundry.iter().any(is_at_hand) {
        me.insert(Disguise::new("cook"));
        false
    } else if let Some((entity, _, mut object)) = object {
        match object.activity == SmartObject::HIDE {
            true => _ = me.insert(HidingIn(entity)),
            false => object.is_working = false,
        }
        !object.is_working
    } else if let Some((_, mut lamp)) = lamps.iter_mut().find(|lamp| is_at_hand(lamp.0)) {
        lamp.state = LampState::Doused;
        true
    } else {
        false
    };
    if is_a_crime {
        let culprit = me.id();
        commands.write_message(Crime::by(culprit));
    }
}
