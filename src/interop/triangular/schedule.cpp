// Sorts a matrix's rows into levels. That takes one pass on the host; on the device it would cost as much as a solve in the worst order.
#include "interop/triangular/schedule.hpp"

#include <algorithm>
#include <memory>
#include <optional>

using namespace skua;

namespace {

struct Levels {
  std::vector<Index> of_row, rows, longest; // the last two for each level

  void put(Index row, Index level, Index length)
  {
    of_row[row] = level;
    if (size_t(level) >= rows.size()) {
      rows.resize(level + 1);
      longest.resize(level + 1);
    }
    rows[level]++;
    longest[level] = greater(longest[level], length);
  }
};

Levels take_levels(const skua_ordering &ordering)
{
  const skua_csr &A = ordering.pattern;
  Levels          levels{std::vector<Index>(A.rows), {}, {}};
  for (Index i = 0; i < A.rows; i++) {
    const Index stored = ordering.row ? ordering.row[i] : i;
    levels.put(i, ordering.level[i], A.start[stored + 1] - A.start[stored]);
  }
  return levels;
}

// A row pulls its level from the rows before it, and pushes those after it to a higher one. `number` gives the ordering's number of a
// stored column. Gives nothing unless each row has its diagonal, among columns that rise and lie in the matrix. If the numbers
// rise too, a row has pulled before it comes to push, and one pass over it does both.
template <bool numbers_rise, class Number>
std::optional<Levels> find_levels(const skua_ordering &ordering, const Number &number)
{
  const skua_csr &A = ordering.pattern;
  Levels          levels{std::vector<Index>(A.rows), {}, {}};
  Index          *level = levels.of_row.data();
  for (Index i = 0; i < A.rows; i++) {
    const Index  stored = ordering.row ? ordering.row[i] : i, own_block = ordering.block ? ordering.block[i] : i;
    const Index  pulls_below = ordering.upper_only ? 0 : own_block;
    const Index *begin = A.column + A.start[stored], *end = A.column + A.start[stored + 1];
    Index        own = level[i], previous = -1;
    bool         diagonal = false;
    const auto   push     = [&](Index j) {
      if (j > i && !(ordering.block && ordering.block[j] == own_block)) level[j] = greater<Index>(level[j], own + 1);
    };
    for (const Index *p = begin; p < end; previous = *p++) {
      if (*p <= previous || *p >= A.rows) return std::nullopt;
      const Index j = number(*p);
      diagonal |= j == i;
      if (j < pulls_below) own = greater<Index>(own, level[j] + 1);
      else if (numbers_rise) push(j);
    }
    if (!diagonal) return std::nullopt;
    for (const Index *p = begin; p < end && !numbers_rise; p++) push(number(*p));
    levels.put(i, own, Index(end - begin));
  }
  return levels;
}

// Gives nothing unless the list has each of 0 ... n - 1 once.
std::optional<std::vector<Index>> invert(const Index *list, Index n)
{
  std::vector<Index> inverse(n, -1);
  for (Index i = 0; i < n; i++) {
    if (list[i] < 0 || list[i] >= n || inverse[list[i]] >= 0) return std::nullopt;
    inverse[list[i]] = i;
  }
  return inverse;
}

std::optional<Levels> find_levels(const skua_ordering &ordering)
{
  const Index n = ordering.pattern.rows;
  if (ordering.level) return take_levels(ordering);
  if (ordering.row && ordering.row != ordering.column && !invert(ordering.row, n)) return std::nullopt;
  if (!ordering.column) return find_levels<true>(ordering, [](Index j) { return j; });
  const auto inverse = invert(ordering.column, n);
  if (!inverse) return std::nullopt;
  return find_levels<false>(ordering, [number = inverse->data()](Index j) { return number[j]; });
}

// Enough that the triangle of a usual row is all in flight at once.
int choose_row_threads(const skua_csr &A)
{
  int threads = 1;
  while (threads < warp_threads && int64_t(2) * entries_in_flight * threads * A.rows < A.entries - A.rows) threads *= 2;
  return threads;
}

} // namespace

skua_status skua_schedule_create(const skua_ordering *ordering, skua_schedule **result)
{
  return guarded([&] {
    const Index n     = ordering->pattern.rows;
    const auto  keep  = [&](const Index *list) { return list ? std::vector<Index>(list, list + n) : std::vector<Index>(); };
    auto        s     = std::make_unique<skua_schedule>();
    auto        found = find_levels(*ordering);
    if (!found) {
      *result = s.release();
      return;
    }
    Levels &levels = *found;
    s->summary     = {true, int64_t(levels.rows.size()), 0, 0};
    s->upper_only  = ordering->upper_only;
    s->row_threads = choose_row_threads(ordering->pattern);

    const Index slice_rows = warp_threads / s->row_threads;
    for (size_t l = 0; l < levels.rows.size(); l++) {
      const Index slices = divide_up(levels.rows[l], slice_rows);
      s->summary.steps += divide_up<int64_t>(greater<Index>(levels.longest[l], 1), 2 * entries_in_flight * s->row_threads);
      s->summary.lone_steps += divide_up<int64_t>(greater<Index>(levels.longest[l], 1), 2 * entries_in_flight);
      s->widest      = greater(s->widest, slices);
      levels.rows[l] = s->places; // from here on, the level's next place
      s->places      = checked_index(s->places + int64_t(slices) * slice_rows);
    }
    s->place = std::move(levels.of_row);
    for (Index &place : s->place) place = levels.rows[place]++;
    s->level_end = std::move(levels.rows);
    s->row       = keep(ordering->row);
    s->column    = keep(ordering->column);
    s->block     = keep(ordering->block);
    *result      = s.release();
  });
}

void skua_schedule_destroy(skua_schedule **schedule)
{
  delete *schedule;
  *schedule = nullptr;
}

skua_schedule_summary skua_schedule_summarize(const skua_schedule *schedule) { return schedule->summary; }

void skua_schedule_get_levels(const skua_schedule *s, skua_index level[])
{
  const std::vector<Index> &end = s->level_end;
  for (const Index place : s->place) *level++ = Index(std::upper_bound(end.begin(), end.end(), place) - end.begin());
}
