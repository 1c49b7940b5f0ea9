#include "support/samples.hpp"

namespace graphynx::test {

Sheet random_sheet(int seed, int rows, const std::vector<std::pair<std::string, Generator>>& columns) {
  Random random(seed);
  Sheet sheet{{}, std::vector<Row>(rows)};
  for (const auto& [name, generate] : columns) {
    sheet.names.push_back(name);
    for (int row = 0; row < rows; ++row) sheet.rows[row].push_back(generate(random, row));
  }
  return sheet;
}

Generator row_numbers() {
  return [](Random& /*random*/, int row) { return spell(row); };
}

Generator integers(int lowest, int highest) {
  return [=](Random& random, int /*row*/) { return spell(random.between(lowest, highest)); };
}

Generator eighths(int lowest, int highest) {
  return [=](Random& random, int /*row*/) { return spell(random.between(8 * lowest, 8 * highest) / 8.0); };
}

Generator one_of(Names choices) {
  return [choices = std::move(choices)](Random& random, int /*row*/) { return random.pick(choices); };
}

Generator sometimes_null(Generator values) {
  return
      [values = std::move(values)](Random& random, int row) { return random.one_in(8) ? null : values(random, row); };
}

Names confusable_keys() {
  Names keys = {"", "K", "k ", "k,\"k\"", "k\nk", "é", "e\xCC\x81", "日本語", std::string("k\0", 2)};
  for (const std::size_t size : {1, 6, 7, 8, 9, 15, 16, 17, 300}) {
    keys.emplace_back(size, 'k');
    if (size == 1) continue;
    for (const std::size_t changed : {std::size_t{0}, size / 2, size - 1}) keys.emplace_back(size, 'k')[changed] = 'x';
  }
  return keys;
}

}  // namespace graphynx::test
