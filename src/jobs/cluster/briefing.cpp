#include "jobs/cluster/briefing.hpp"

#include <graphynx/devices.hpp>
#include <graphynx/error.hpp>

#include "columns/packing.hpp"

namespace graphynx::cluster {
namespace {

void pack_texts(Packer& to, const std::vector<std::string>& texts) {
  to.number(texts.size());
  for (const std::string& text : texts) to.array(text);
}

std::vector<std::string> unpack_texts(Unpacker& from) {
  std::vector<std::string> texts;
  for (u64 left = from.number(); left != 0; --left) texts.push_back(from.text());
  return texts;
}

}  // namespace

std::string Briefing::packed() const {
  Packer to;
  to.array(version());
  for (const u64 number : {parts, round, fingerprint}) to.number(number);
  for (const bool flag : {fits, keeps_parts, is_surveying, has_surveyed}) to.number(flag ? 1 : 0);
  to.array(working_folder.native());
  to.array(scratch.native());
  to.array(divided);
  to.array(copied);
  to.number(surveys.size());
  for (const auto& [step, parts_of_read] : surveys) {
    to.number(step);
    pack_texts(to, parts_of_read);
  }
  to.number(learned.size());
  for (const Learned& step : learned) {
    to.number(step.size());
    for (const auto& [column, values] : step) {
      to.array(column);
      pack_texts(to, values);
    }
  }
  return std::move(to.bytes);
}

Briefing Briefing::unpacked(std::string_view bytes) {
  Unpacker from(bytes);
  if (const std::string leaders = from.text(); leaders != version())
    throw PipelineError("this worker has graphynx " + version() + ", but the job comes from " + leaders,
                        "install the same version everywhere");
  Briefing all;
  for (u64* number : {&all.parts, &all.round, &all.fingerprint}) *number = from.number();
  for (bool* flag : {&all.fits, &all.keeps_parts, &all.is_surveying, &all.has_surveyed}) *flag = from.number() != 0;
  all.working_folder = from.text();
  all.scratch = from.text();
  from.array(all.divided);
  from.array(all.copied);
  for (u64 left = from.number(); left != 0; --left) {
    std::vector<std::string>& parts_of_read = all.surveys[from.number()];
    parts_of_read = unpack_texts(from);
  }
  for (u64 steps = from.number(); steps != 0; --steps) {
    Learned& step = all.learned.emplace_back();
    for (u64 left = from.number(); left != 0; --left) {
      std::string column = from.text();
      step.emplace_back(std::move(column), unpack_texts(from));
    }
  }
  return all;
}

}  // namespace graphynx::cluster
