#include "formats/delta_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"
#include "io/partitions.hpp"

// The log is a commit for each version, with an action on each line. Replaying the `add` and `remove` actions gives the
// files. The Delta Transaction Log Protocol (PROTOCOL.md of delta-io/delta) has the rules.
namespace graphynx {
namespace {

namespace fs = std::filesystem;

class DeltaReplay {
 public:
  explicit DeltaReplay(fs::path table) : table_(std::move(table)) {}

  std::set<fs::path> run() {
    for (const fs::path& commit : commits()) replay(commit);
    if (!unknown_feature_.empty()) refuse("it needs " + unknown_feature_);
    if (maps_columns_) refuse("it maps its columns to other names in its files");
    std::set<fs::path> files;
    for (const auto& [key, values] : live_) {
      const auto& [path, deletion_vector] = key;
      if (!deletion_vector.empty()) refuse("it has deletion vectors");
      check_file(path, values);
      files.insert(path);
    }
    return files;
  }

 private:
  using Json = nlohmann::json;
  using Values = std::set<Partition>;

  [[noreturn]] void refuse(const std::string& why) const {
    throw DataError(fmt::format("{} is a Delta Lake table that graphynx cannot read: {}", table_.string(), why),
                    "read it with a Delta Lake library, and give graphynx its Arrow table or a Parquet export");
  }

  // Checkpoints and checksums have a version in their names too, and so show that a commit is missing.
  std::vector<fs::path> commits() const {
    constexpr std::size_t digits = 20;
    std::vector<fs::path> found;
    std::string newest;
    for (const FolderEntry& entry : file_system().list(table_ / "_delta_log")) {
      const std::string name = entry.path.filename();
      if (name.find_first_not_of("0123456789") != digits) continue;
      newest = name.substr(0, digits);
      if (name == fmt::format("{:020}.json", found.size())) found.push_back(entry.path);
    }
    if (found.empty() || found.back().stem() != newest)
      refuse(
          fmt::format("the commit of version {} is not in its log, and graphynx reads no checkpoints", found.size()));
    return found;
  }

  void replay(const fs::path& commit) try {
    const std::string text = read_whole_file(commit);
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find('\n', start), text.size());
      if (text.find_first_not_of(" \t\r", start) < end) apply(Json::parse(text.data() + start, text.data() + end));
    }
  } catch (const Json::exception&) {
    refuse(commit.filename().string() + " in its log is damaged");
  }

  // Some writers spell a field that is not set as null.
  static const Json& field(const Json& object, const char* name) {
    static const Json none;
    return object.contains(name) ? object.at(name) : none;
  }

  // A file is known by its path and its deletion vector together.
  static std::pair<fs::path, std::string> key_of(const Json& file) {
    std::string vector;
    if (const Json& given = field(file, "deletionVector"); !given.is_null()) {
      const Json& offset = field(given, "offset");
      vector =
          fmt::format("{}@{}", given.at("pathOrInlineDv").get<std::string>(), offset.is_null() ? 0 : offset.get<i64>());
    }
    return {fs::path(percent_decoded(file.at("path").get<std::string>())).lexically_normal(), vector};
  }

  void apply(const Json& action) {
    if (const Json& removed = field(action, "remove"); !removed.is_null()) live_.erase(key_of(removed));
    if (const Json& added = field(action, "add"); !added.is_null()) {
      Values& values = live_[key_of(added)] = {};
      for (const auto& each : field(added, "partitionValues").items()) {
        const std::string value = each.value().is_null() ? "" : each.value().get<std::string>();
        values.emplace(each.key(), value.empty() ? std::nullopt : std::optional(value));
      }
    }
    if (const Json& metadata = field(action, "metaData"); !metadata.is_null()) {
      const Json& mode = field(field(metadata, "configuration"), "delta.columnMapping.mode");
      maps_columns_ = !mode.is_null() && mode.get<std::string>() != "none";
    }
    if (const Json& protocol = field(action, "protocol"); !protocol.is_null()) take_protocol(protocol);
  }

  // The first two features are refused only where they are used. The others change nothing in the data files.
  void take_protocol(const Json& protocol) {
    constexpr std::string_view known[] = {"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint",
                                          "vacuumProtocolCheck"};
    const auto version = protocol.at("minReaderVersion").get<i64>();
    unknown_feature_ = version > 3 ? fmt::format("version {} of the protocol", version) : "";
    for (const Json& feature : field(protocol, "readerFeatures")) {
      const auto name = feature.get<std::string>();
      if (std::ranges::count(known, name) == 0) unknown_feature_ = "the feature " + quote(name);
    }
  }

  void check_file(const fs::path& path, const Values& values) const {
    const std::string name = quote(path.string());
    if (path.is_absolute() || path.empty() || *path.begin() == ".." || path.begin()->string().ends_with(':'))
      refuse(fmt::format("its log names {}, which is not relative to its folder", name));
    if (std::error_code error; !fs::is_regular_file(table_ / path, error))
      refuse(fmt::format("its file {} is missing", name));
    const std::vector<Partition> named = partitions_in(path.parent_path());
    if (Values(named.begin(), named.end()) != values)
      refuse(fmt::format("the folders of {} do not name the partition that its log gives", name));
  }

  fs::path table_;
  std::map<std::pair<fs::path, std::string>, Values> live_;
  std::string unknown_feature_;
  bool maps_columns_ = false;
};

}  // namespace

std::set<fs::path> current_delta_files(const fs::path& table) { return DeltaReplay(table).run(); }

}  // namespace graphynx
