// DetourCrowd on a `.map` level.
//
//   detour bake MAP NAVDATA
//       writes the navmesh, and prints its vertices as `v x y` and its polygons as `p INDEX...`.
//   detour run NAVDATA STARTS TICKS separate|avoid REMOVE_WITHIN RANGE HORIZON
//       prints `t MS` for each tick, then `b x y` and `a x y` for each agent that is left: where it
//       was a second before the end, and at the end.

#include <recastnavigation/DetourCrowd.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/Recast.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace {

constexpr int VOXELS_PER_METRE = 10;
constexpr float CELL = 1.0f / VOXELS_PER_METRE, RADIUS = 0.3f, SPEED = 3.5f;
constexpr int HZ = 64, MOST_CORNERS = 6;

void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "error: detour could not %s\n", what);
        std::exit(1);
    }
}

std::vector<std::string> rows_of(const char* path) {
    std::ifstream file(path);
    std::string word;
    while (file >> word && word != "map") {}
    std::vector<std::string> rows{std::istream_iterator<std::string>(file), {}};
    require(!rows.empty(), "read the level");
    return rows;
}

void bake(const char* map, const char* navdata) {
    const auto rows = rows_of(map);
    const int width = rows[0].size() * VOXELS_PER_METRE, depth = rows.size() * VOXELS_PER_METRE;
    const float low[3] = {0, 0, 0}, high[3] = {width * CELL, 4, depth * CELL};
    rcContext context(false);
    rcHeightfield* field = rcAllocHeightfield();
    require(rcCreateHeightfield(&context, *field, width, depth, low, high, CELL, CELL), "make voxels");
    for (int z = 0; z < depth; z++) {
        for (int x = 0; x < width; x++) {
            const char cell = rows[z / VOXELS_PER_METRE].at(x / VOXELS_PER_METRE);
            if (cell == '.' || cell == 'G' || cell == 'S') {
                rcAddSpan(&context, *field, x, z, 0, 1, RC_WALKABLE_AREA, 1);
            }
        }
    }
    rcCompactHeightfield* compact = rcAllocCompactHeightfield();
    rcContourSet* contours = rcAllocContourSet();
    rcPolyMesh* mesh = rcAllocPolyMesh();
    require(rcBuildCompactHeightfield(&context, 20, 4, *field, *compact)
                && rcErodeWalkableArea(&context, std::lround(RADIUS / CELL), *compact)
                && rcBuildDistanceField(&context, *compact)
                && rcBuildRegions(&context, *compact, 0, 8, 400)
                && rcBuildContours(&context, *compact, 1.3f, 120, *contours)
                && rcBuildPolyMesh(&context, *contours, MOST_CORNERS, *mesh),
            "bake the level");

    for (int vertex = 0; vertex < mesh->nverts; vertex++) {
        std::printf("v %f %f\n", mesh->verts[vertex * 3] * CELL, mesh->verts[vertex * 3 + 2] * CELL);
    }
    for (int polygon = 0; polygon < mesh->npolys; polygon++) {
        mesh->flags[polygon] = 1;
        const unsigned short* corners = &mesh->polys[polygon * MOST_CORNERS * 2];
        std::printf("p");
        for (int corner = 0; corner < MOST_CORNERS && corners[corner] != RC_MESH_NULL_IDX; corner++) {
            std::printf(" %d", corners[corner]);
        }
        std::printf("\n");
    }

    dtNavMeshCreateParams parts{};
    parts.verts = mesh->verts;
    parts.vertCount = mesh->nverts;
    parts.polys = mesh->polys;
    parts.polyAreas = mesh->areas;
    parts.polyFlags = mesh->flags;
    parts.polyCount = mesh->npolys;
    parts.nvp = MOST_CORNERS;
    parts.walkableHeight = 2;
    parts.walkableRadius = RADIUS;
    parts.walkableClimb = 0.4f;
    parts.cs = parts.ch = CELL;
    parts.buildBvTree = true;
    rcVcopy(parts.bmin, mesh->bmin);
    rcVcopy(parts.bmax, mesh->bmax);
    unsigned char* data = nullptr;
    int size = 0;
    require(dtCreateNavMeshData(&parts, &data, &size), "make the navmesh");
    require(std::ofstream(navdata, std::ios::binary).write(reinterpret_cast<char*>(data), size).good(), "write it");
}

void run(const char* navdata, const char* starts, int ticks, bool avoids, float remove_within, float range, float horizon) {
    std::ifstream file(navdata, std::ios::binary), spots(starts);
    std::vector<unsigned char> data{std::istreambuf_iterator<char>(file), {}};
    dtNavMesh mesh;
    require(!data.empty() && dtStatusSucceed(mesh.init(data.data(), data.size(), 0)), "read the navmesh");
    std::vector<std::array<float, 3>> places;
    for (float x, z; spots >> x >> z;) {
        places.push_back({x, CELL, z});
    }
    const int count = static_cast<int>(places.size()) - 1;
    dtCrowd crowd;
    require(count > 0 && crowd.init(count, RADIUS, &mesh), "start the crowd");

    dtObstacleAvoidanceParams avoidance = *crowd.getObstacleAvoidanceParams(0);
    avoidance.horizTime = horizon;
    crowd.setObstacleAvoidanceParams(0, &avoidance);

    dtPolyRef goal_polygon = 0;
    float goal[3];
    crowd.getNavMeshQuery()->findNearestPoly(places[0].data(), crowd.getQueryHalfExtents(), crowd.getFilter(0),
                                             &goal_polygon, goal);
    require(goal_polygon != 0, "find the goal");
    dtCrowdAgentParams agent{};
    agent.radius = RADIUS;
    agent.height = 2;
    agent.maxAcceleration = 30;
    agent.maxSpeed = SPEED;
    agent.collisionQueryRange = range;
    agent.pathOptimizationRange = 9;
    agent.separationWeight = 2;
    agent.updateFlags = DT_CROWD_SEPARATION | (avoids ? DT_CROWD_OBSTACLE_AVOIDANCE : 0);
    for (int index = 0; index < count; index++) {
        require(crowd.addAgent(places[index + 1].data(), &agent) == index, "add an agent");
        crowd.requestMoveTarget(index, goal_polygon, goal);
    }

    for (int tick = 0; tick < ticks; tick++) {
        for (int index = 0; index < count; index++) {
            const dtCrowdAgent* it = crowd.getAgent(index);
            if (it->active && std::hypot(it->npos[0] - goal[0], it->npos[2] - goal[2]) < remove_within) {
                crowd.removeAgent(index);
            }
            if (tick == ticks - HZ) {
                rcVcopy(places[index + 1].data(), it->npos);
            }
        }
        const auto began = std::chrono::steady_clock::now();
        crowd.update(1.0f / HZ, nullptr);
        const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
        std::printf("t %f\n", took.count());
    }
    for (int index = 0; index < count; index++) {
        if (const dtCrowdAgent* it = crowd.getAgent(index); it->active) {
            std::printf("b %f %f\na %f %f\n", places[index + 1][0], places[index + 1][2], it->npos[0], it->npos[2]);
        }
    }
}

}  // namespace

int main(int count, char** words) {
    const std::vector<std::string> arguments(words, words + count);
    if (count == 4 && arguments[1] == "bake") {
        bake(words[2], words[3]);
    } else {
        require(count == 9 && arguments[1] == "run", "make sense of its arguments");
        run(words[2], words[3], std::atoi(words[4]), arguments[5] == "avoid", std::atof(words[6]),
            std::atof(words[7]), std::atof(words[8]));
    }
}
