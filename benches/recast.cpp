// Recast and Detour on a 3D level, for `lab navmesh`, with the crate's default limits.
//
//   c++ -O2 benches/recast.cpp -o recast -lRecast -lDetour
//
// Standard input is numbers:
//   RADIUS CELL CELL_HEIGHT STRICT   MIN_X MIN_Z MAX_X MAX_Z   TRIANGLES, and nine for each
//   SEED RANDOM_PAIRS   GIVEN_PAIRS, and six for each
// It prints `bake MILLISECONDS`, and then `pf START GOAL LENGTH` for each pair that it connects.
//
// Recast rounds in the agent's favour: by a voxel in height, and by up to 12% in the distance to a wall.
// With STRICT at 1 the limits are tightened by that much, so that what it connects does fit.

#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr float HEADROOM = 1.8f, CLIMB = 0.45f, SLOPE = 46;
constexpr int MOST_CORNERS = 6, LONGEST = 4096;

float agent_radius;
std::mt19937 generator;

float unit() { return (generator() >> 8) / float(1 << 24); }

void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "error: Recast could not %s\n", what);
        std::exit(1);
    }
}

std::vector<float> numbers(int each) {
    size_t count = 0;
    std::cin >> count;
    std::vector<float> all(count * each);
    for (float& number : all) std::cin >> number;
    require(bool(std::cin), "read its input");
    return all;
}

// Gives false if the level has no floor.
bool bake(const std::vector<float>& corners, float cell, float tall, bool is_strict, const float* area, dtNavMesh& navmesh) {
    const int triangles = corners.size() / 9;
    const int headroom = std::ceil(HEADROOM / tall - 0.01f) + is_strict, climb = int(CLIMB / tall + 0.01f) - is_strict;
    const int radius = std::ceil(agent_radius * (is_strict ? 1.12f : 1) / cell - 0.01f);
    float low[3], high[3];
    rcCalcBounds(corners.data(), triangles * 3, low, high);
    low[0] = std::max(low[0], area[0]), low[2] = std::max(low[2], area[1]);
    high[0] = std::min(high[0], area[2]), high[2] = std::min(high[2], area[3]);
    high[1] += HEADROOM;
    int width, depth;
    rcCalcGridSize(low, high, cell, &width, &depth);
    std::vector<int> indices(triangles * 3);
    std::iota(indices.begin(), indices.end(), 0);
    std::vector<unsigned char> areas(triangles);

    rcContext context(false);
    rcHeightfield* field = rcAllocHeightfield();
    rcCompactHeightfield* compact = rcAllocCompactHeightfield();
    rcContourSet* contours = rcAllocContourSet();
    rcPolyMesh* mesh = rcAllocPolyMesh();
    rcPolyMeshDetail* detail = rcAllocPolyMeshDetail();
    rcMarkWalkableTriangles(&context, SLOPE, corners.data(), triangles * 3, indices.data(), triangles, areas.data());
    require(rcCreateHeightfield(&context, *field, width, depth, low, high, cell, tall)
                && rcRasterizeTriangles(&context, corners.data(), areas.data(), triangles, *field, climb),
            "make voxels");
    rcFilterLowHangingWalkableObstacles(&context, climb, *field);
    rcFilterLedgeSpans(&context, headroom, climb, *field);
    rcFilterWalkableLowHeightSpans(&context, headroom, *field);
    require(rcBuildCompactHeightfield(&context, headroom, climb, *field, *compact)
                && rcErodeWalkableArea(&context, radius, *compact)
                && rcBuildDistanceField(&context, *compact)
                && rcBuildRegions(&context, *compact, 0, 0.64f / (cell * cell), 4 / (cell * cell))
                && rcBuildContours(&context, *compact, 1.3f, 12 / cell, *contours)
                && rcBuildPolyMesh(&context, *contours, MOST_CORNERS, *mesh)
                && rcBuildPolyMeshDetail(&context, *mesh, *compact, 0.6f, 0.05f, *detail),
            "bake the level");
    std::fill_n(mesh->flags, mesh->npolys, 1);

    dtNavMeshCreateParams parts{};
    parts.verts = mesh->verts, parts.vertCount = mesh->nverts;
    parts.polys = mesh->polys, parts.polyCount = mesh->npolys, parts.nvp = MOST_CORNERS;
    parts.polyAreas = mesh->areas, parts.polyFlags = mesh->flags;
    parts.detailMeshes = detail->meshes;
    parts.detailVerts = detail->verts, parts.detailVertsCount = detail->nverts;
    parts.detailTris = detail->tris, parts.detailTriCount = detail->ntris;
    parts.walkableHeight = HEADROOM, parts.walkableRadius = agent_radius, parts.walkableClimb = CLIMB;
    parts.cs = cell, parts.ch = tall, parts.buildBvTree = true;
    rcVcopy(parts.bmin, mesh->bmin);
    rcVcopy(parts.bmax, mesh->bmax);
    unsigned char* data = nullptr;
    int size = 0;
    return dtCreateNavMeshData(&parts, &data, &size) && dtStatusSucceed(navmesh.init(data, size, DT_TILE_FREE_DATA));
}

// Prints a pair if it is connected. The length is along the ground.
bool connect(const dtNavMeshQuery& query, const dtPolyRef* ends, const float* from, const float* to) {
    static dtPolyRef corridor[LONGEST];
    static float corners[LONGEST * 3];
    const dtQueryFilter filter;
    int polygons = 0, count = 0;
    query.findPath(ends[0], ends[1], from, to, &filter, corridor, &polygons, LONGEST);
    if (polygons == 0 || corridor[polygons - 1] != ends[1]) return false;
    query.findStraightPath(from, to, corridor, polygons, corners, nullptr, nullptr, &count, LONGEST);
    float length = 0;
    for (const float* at = corners + 3; at < corners + count * 3; at += 3) {
        length += std::hypot(at[0] - at[-3], at[2] - at[-1]);
    }
    std::printf("pf %.3f %.3f %.3f %.3f %.3f %.3f %.3f\n", from[0], from[1], from[2], to[0], to[1], to[2], length);
    return true;
}

}  // namespace

int main() {
    std::ios::sync_with_stdio(false);
    float cell, tall, area[4];
    bool is_strict;
    std::cin >> agent_radius >> cell >> tall >> is_strict >> area[0] >> area[1] >> area[2] >> area[3];
    const auto corners = numbers(9);
    unsigned seed, wanted;
    std::cin >> seed >> wanted;
    const auto given = numbers(6);
    generator.seed(seed);

    dtNavMesh navmesh;
    const auto began = std::chrono::steady_clock::now();
    const bool has_floor = bake(corners, cell, tall, is_strict, area, navmesh);
    std::printf("bake %f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count());
    if (!has_floor) return 0;

    dtNavMeshQuery query;
    const dtQueryFilter filter;
    require(dtStatusSucceed(query.init(&navmesh, 65535)), "start a query");
    dtPolyRef ends[2];
    float from[3], to[3];
    for (unsigned tries = 0, found = 0; found < wanted && tries < wanted * 20; tries++) {
        query.findRandomPoint(&filter, unit, &ends[0], from);
        query.findRandomPoint(&filter, unit, &ends[1], to);
        found += connect(query, ends, from, to);
    }
    const float reach[3] = {0.08f, 0.5f, 0.08f};
    const auto is_near = [&](const float* a, const float* b) { return std::hypot(a[0] - b[0], a[2] - b[2]) <= reach[0]; };
    for (size_t pair = 0; pair < given.size(); pair += 6) {
        query.findNearestPoly(&given[pair], reach, &filter, &ends[0], from);
        query.findNearestPoly(&given[pair + 3], reach, &filter, &ends[1], to);
        if (ends[0] && ends[1] && is_near(from, &given[pair]) && is_near(to, &given[pair + 3])) connect(query, ends, from, to);
    }
}
