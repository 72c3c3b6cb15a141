//! Working through a list in parts, whose results come back in order.

use std::{iter::from_fn, ops::Range, sync::Mutex};

use bevy::ecs::query::{ArchetypeFilter, ArchetypeQueryData, ReadOnlyQueryData};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

use super::{lock, threads};

/// The least part of a pass that only copies a few numbers for each NPC.
pub(crate) const COPIED: usize = 2048;

/// The same for one that only adds them up.
pub(crate) const SUMMED: usize = 4096;

/// Cuts so many items into pieces of at least `fewest`, in order. They get smaller toward the end, so
/// that the threads finish together.
fn pieces(count: usize, fewest: usize, threads: usize) -> impl Iterator<Item = Range<usize>> {
    let mut first = 0;
    from_fn(move || {
        let size = ((count - first) / (2 * threads)).max(fewest);
        let end = match first + size + fewest <= count {
            true => first + size,
            false => count,
        };
        (first < count).then(|| std::mem::replace(&mut first, end)..end)
    })
}

/// A part of a list, and where in the list it starts.
type Piece<'a, T> = (usize, &'a mut [T]);

/// Hands the pieces of a list, in order, to whichever thread asks, and gives the results in order.
/// `None` means that it is not worth a thread.
fn deal<'a, T: Send, R: Send + 'static>(
    mut items: &'a mut [T],
    fewest: usize,
    worker: impl Fn(&mut dyn Iterator<Item = Piece<'a, T>>) -> Vec<(usize, R)> + Sync,
) -> Option<Vec<R>> {
    let (count, threads) = (items.len(), threads().min(items.len() / fewest));
    let pool = ComputeTaskPool::try_get().filter(|_| threads > 1)?;
    let cut = |it: Range<usize>| Some((it.start, items.split_off_mut(..it.len())?));
    let pieces = Mutex::new(pieces(count, fewest, threads).map_while(cut));
    let work = || worker(&mut from_fn(|| lock(&pieces).next()));
    let done = pool.scope(|scope| (0..threads).for_each(|_| scope.spawn(async { work() })));
    let mut done: Vec<_> = done.into_iter().flatten().collect();
    done.sort_unstable_by_key(|it| it.0);
    Some(done.into_iter().map(|it| it.1).collect())
}

/// Does something for each part of a list, and gives the results in order. The work is told where in the
/// list its part starts. No part has fewer than `fewest` items, unless it is the only one.
pub(crate) fn parts<T: Send, R: Send + 'static>(
    items: &mut [T],
    fewest: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let dealt = deal(items, fewest, |pieces| {
        Vec::from_iter(pieces.map(|(first, part)| (first, work(first, part))))
    });
    dealt.unwrap_or_else(|| vec![work(0, items)])
}

/// The same for a list that is only read.
pub(crate) fn survey<T: Sync, R: Send + 'static>(
    items: &[T],
    fewest: usize,
    work: impl Fn(usize, &[T]) -> R + Sync,
) -> Vec<R> {
    parts(&mut vec![(); items.len()], fewest, |first, part| {
        work(first, &items[first..][..part.len()])
    })
}

/// Makes a list of one item for each match of a query, in the query's order. The list must be as long
/// as the query. The work is told the item's place, and has a tally for its part. The tallies are given in order.
#[inline]
pub(crate) fn list<'s, D, F, T, R>(
    query: &Query<'_, 's, D, F>,
    (items, fewest): (&mut [T], usize),
    work: impl Fn(&mut R, usize, D::Item<'_, 's>) -> T + Sync,
) -> Vec<R>
where
    D: ReadOnlyQueryData + ArchetypeQueryData,
    F: ArchetypeFilter,
    T: Send,
    R: Default + Send + 'static,
{
    // A query cannot be cut up, so each thread goes through all of it and skips the others' pieces.
    let worker = |pieces: &mut dyn Iterator<Item = Piece<T>>| {
        let Some((mut first, mut part)) = pieces.next() else {
            return Vec::new();
        };
        let (mut done, mut tally) = (Vec::new(), R::default());
        query.iter().enumerate().for_each(|(place, row)| {
            if let Some(item) = part.get_mut(place.wrapping_sub(first)) {
                *item = work(&mut tally, place, row);
                if place + 1 == first + part.len() {
                    done.push((first, std::mem::take(&mut tally)));
                    (first, part) = pieces.next().unwrap_or_default();
                }
            }
        });
        done
    };
    deal(items, fewest, worker).unwrap_or_else(|| {
        let mut tally = R::default();
        let rows = query.iter().enumerate();
        rows.for_each(|(place, row)| items[place] = work(&mut tally, place, row));
        vec![tally]
    })
}

/// The same with no list.
#[inline]
pub(crate) fn tally<'s, D, F, R>(
    query: &Query<'_, 's, D, F>,
    fewest: usize,
    work: impl Fn(&mut R, D::Item<'_, 's>) + Sync,
) -> Vec<R>
where
    D: ReadOnlyQueryData + ArchetypeQueryData,
    F: ArchetypeFilter,
    R: Default + Send + 'static,
{
    let nothing = &mut vec![(); query.iter().len()][..];
    list(query, (nothing, fewest), |tally, _, row| work(tally, row))
}

#[cfg(test)]
mod tests {
    use super::*;
    use bevy::ecs::system::RunSystemOnce;
    use bevy::tasks::TaskPoolBuilder;

    #[test]
    fn pieces_cover_a_list_once_and_none_is_too_small() {
        for count in [100, 199, 200, 1000, 12_345] {
            let all = Vec::from_iter(pieces(count, 100, 3));
            assert!(all.iter().all(|it| it.len() >= 100), "{all:?}");
            assert!(all.into_iter().flatten().eq(0..count));
        }
    }

    #[test]
    fn a_list_made_in_pieces_is_in_the_order_of_its_query() {
        #[derive(Component)]
        struct Number(usize);
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(3).build());
        let mut world = World::new();
        world.spawn_batch((0..700).map(Number));
        world.spawn_batch((700..1000).map(|it| (Number(it), Name::new("in another table"))));
        let check = |numbers: Query<&Number>| {
            let expected = Vec::from_iter(numbers.iter().map(|it| it.0).enumerate());
            let mut items = vec![(0, 0); 1000];
            let parts = list(&numbers, (&mut items, 7), |own: &mut Vec<_>, place, it| {
                own.push((place, it.0));
                (place, it.0)
            });
            assert_eq!(parts.len() > 1, threads() > 1);
            assert_eq!((&items, &parts.concat()), (&expected, &expected));
        };
        world.run_system_once(check).unwrap();
    }
}
