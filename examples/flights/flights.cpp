// Which departures will arrive more than 15 minutes late? This is pipeline.yaml, written with the C++ builder.

#include <cstdlib>
#include <graphynx/graphynx.hpp>
#include <iostream>

namespace {

using std::filesystem::path;

// Where the side tables and the model are.
path data_folder() {
  const char* chosen = std::getenv("EXAMPLE_DIR");
  return chosen != nullptr ? chosen : EXAMPLE_DIR;
}

std::vector<gx::TensorValue> features() {
  return {
      "least(greatest(dep_delay, -30), 300) / 60",
      "ln(distance) - 6.7",
      "sin(hour * pi() / 12)",
      "cos(hour * pi() / 12)",
      "sin(month * pi() / 6)",
      "cos(month * pi() / 6)",
      "isodow(time_hour) >= 6",
      "coalesce(year - built, 12) / 10",
      "coalesce(seats, 140) / 100",
      "(coalesce(temp, 55) - 55) / 18",
      "least(coalesce(wind_speed, 10), 50) / 10",
      "sqrt(coalesce(precip, 0))",
      "coalesce(visib, 10) / 10",
      gx::one_hot("origin", {"EWR", "JFK", "LGA"}),
      gx::one_hot("carrier",
                  {"9E", "AA", "AS", "B6", "DL", "EV", "F9", "FL", "HA", "MQ", "OO", "UA", "US", "VX", "WN", "YV"}),
  };
}

gx::Graph flights_job(const path& input, const path& out) {
  const path data = data_folder();
  gx::GraphBuilder job;

  const gx::Flow planes = job.read(data / "planes.csv.zst").select({"tailnum", "year as built", "seats"}).as("planes");

  const gx::Flow weather = job.read(data / "weather.csv.zst")
                               .select({"origin", "time_hour", "temp", "wind_speed", "precip", "visib"})
                               .as("weather");

  const gx::ReadOptions checked{.types = {{"dep_delay", gx::DType::i32}, {"distance", gx::DType::i32}},
                                .rejects = out / "rejects.csv"};
  job.read(input, checked)
      .filter("dep_delay is not null and distance > 0")
      .derive("carrier", "upper(trim(carrier))")
      .join(planes, {.key = {"tailnum"}, .how = gx::JoinKind::left})
      .join(weather, {.key = {"origin", "time_hour"}, .how = gx::JoinKind::left})
      .tensor("x", features())
      .model(data / "delay.onnx", {.inputs = {{"x", "x"}}, .outputs = {{"p", "p_late"}}})
      .as("scored");

  job.from("scored")
      .filter("p_late >= 0.99")
      .select({"time_hour", "carrier", "flight", "p_late"})
      .write(out / "at_risk.csv")
      .as("at_risk");

  job.from("scored")
      .aggregate({"carrier", "origin"}, {{"flights", "count(*)"}, {"mean_p_late", "avg(p_late)"}})
      .sort({"carrier", "origin"})
      .write(out / "by_carrier.csv")
      .as("by_carrier");

  return job.build();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3 || argc > 4) {
    std::cerr << "usage: flights INPUT OUT_DIR [DEVICE]\n";
    return 2;
  }
  try {
    const gx::Report report = gx::run(flights_job(argv[1], argv[2]), {.device = argc == 4 ? argv[3] : "auto"});
    std::cout << report.rows_read << " rows read, " << report.rows_rejected << " rejected and " << report.rows_written
              << " written in " << report.seconds << " s on " << report.device << '\n';
    return 0;
  } catch (const gx::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
