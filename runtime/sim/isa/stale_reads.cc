#include "kernelgate/runtime/sim/isa/stale_reads.h"

#include <cstring>
#include <span>

namespace kernelgate::sim {
namespace {

constexpr U64 kWordBytes = 4;

U64 FirstWordOf(Span span) { return span.begin / kWordBytes * kWordBytes; }

}  // namespace

// Undoes the writes to a few words, newest first.
class StaleReads::Rewinder {
 public:
  Rewinder(const std::unordered_map<U64, Word>& words, Span span) : span_(span) {
    for (U64 address = FirstWordOf(span); address < span.end(); address += kWordBytes, ++count_) {
      std::memcpy(&values_[count_], Span{address}.data(), kWordBytes);
      const auto word = words.find(address);
      if (word == words.end()) continue;
      left_[count_] = word->second.versions;
      writes_[count_] = word->second.write;
    }
  }

  // Null if there is no other to undo.
  const Version* Newest() const {
    const Version* newest = nullptr;
    for (const std::span<const Version> versions : left_) {
      if (!versions.empty() && (newest == nullptr || versions.back().write > newest->write))
        newest = &versions.back();
    }
    return newest;
  }

  void Undo(Releases write) {
    for (int i = 0; i < count_; ++i) {
      if (left_[i].empty() || left_[i].back().write != write) continue;
      const Version& version = left_[i].back();
      values_[i] = version.value;
      writes_[i] = version.previous_write;
      undone_[i] = &version;
      left_[i] = left_[i].first(left_[i].size() - 1);
    }
  }

  // Returns whether the newest write was a concurrent launch's.
  bool UndoIfConcurrent(const LaunchOrder& order) {
    const Version* newest = Newest();
    if (newest == nullptr || !order.IsConcurrent(newest->change.stamp.block)) return false;
    Undo(newest->write);
    return true;
  }

  const char* value() const {
    return reinterpret_cast<const char*>(values_) + span_.begin % kWordBytes;
  }
  int words() const { return count_; }
  // It gave the word its value.
  Releases write(int word) const { return writes_[word]; }
  // Null if the word has its present value.
  const Version* undone(int word) const { return undone_[word]; }

 private:
  Span span_;
  int count_ = 0;
  U32 values_[kMaxWords] = {};
  std::span<const Version> left_[kMaxWords];
  Releases writes_[kMaxWords] = {};
  const Version* undone_[kMaxWords] = {};
};

void StaleReads::BeginInstruction(BlockOrder& block, int wave) {
  block_ = &block;
  wave_ = wave;
  past_ = block.past(wave);
}

bool StaleReads::Tracks(Span span) const {
  for (U64 address = FirstWordOf(span); address < span.end(); address += kWordBytes) {
    if (words_.contains(address)) return true;
  }
  return false;
}

bool StaleReads::Miss(Span span, int depth, const std::function<bool(const Change&)>& is_flag,
                      const Keeps& keeps, OldValue& old) {
  std::optional<Rewinder> oldest;
  for (Rewinder rewinder(words_, span); depth > 0; --depth) {
    const Version* newest = rewinder.Newest();
    if (newest == nullptr || !is_flag(newest->change) ||
        order_.causes.Holds({past_}, newest->write))
      break;
    rewinder.Undo(newest->write);
    if (keeps(rewinder.value())) oldest = rewinder;
  }
  if (!oldest) return false;
  old = {};
  std::memcpy(old.bytes, oldest->value(), span.bytes);
  // The poll now comes before a write that has been made. No later poll may miss its causes, or two
  // waves could each miss the flag that the other set first.
  order_.causes.ShareWithAll(past_);
  for (int i = 0; i < oldest->words(); ++i) {
    order_.causes.ShareWithAll(oldest->write(i));
    block_->AddToPast(wave_, oldest->write(i));
    const Version* undone = oldest->undone(i);
    old.sources[i] = undone ? undone->source : source_of_(FirstWordOf(span) + i * kWordBytes);
  }
  return true;
}

bool StaleReads::CouldHaveWon(Span span, const Keeps& keeps) const {
  for (Rewinder rewinder(words_, span); rewinder.UndoIfConcurrent(order_);) {
    if (!keeps(rewinder.value())) return true;
  }
  return false;
}

bool StaleReads::IsRestored(Span span) const {
  bool is_restored = false;
  for (Rewinder rewinder(words_, span); rewinder.UndoIfConcurrent(order_);)
    is_restored = std::memcmp(rewinder.value(), span.data(), span.bytes) == 0;
  return is_restored;
}

StaleReads::Word& StaleReads::WordAt(U64 address) {
  const auto [word, is_new] = words_.try_emplace(address);
  if (is_new && source_of_(address)) word->second = {untracked_, untracked_};
  return word->second;
}

void StaleReads::NoteRead(Span span) {
  for (U64 address = FirstWordOf(span); address < span.end(); address += kWordBytes) {
    Word& word = WordAt(address);
    word.accesses = order_.causes.Union(word.accesses, past_);
    // While the past stays the same, each search goes on from the last.
    if (word.write != kNoReleases && !order_.causes.Holds({past_}, word.write))
      block_->AddToPast(wave_, word.write);
  }
}

void StaleReads::NoteWrite(Span span, const Change& change) {
  Releases accesses = kNoReleases;
  for (U64 address = FirstWordOf(span); address < span.end(); address += kWordBytes)
    accesses = order_.causes.Union(accesses, WordAt(address).accesses);
  const Releases write = order_.causes.NewNode(past_, accesses);
  block_->AddToPast(wave_, write);
  for (U64 address = FirstWordOf(span); address < span.end(); address += kWordBytes) {
    Word& word = WordAt(address);
    std::vector<Version>& versions = word.versions;
    // Memory changes only when all the lanes have been here.
    if (versions.empty() || versions.back().change.stamp.time != change.stamp.time) {
      if (versions.size() == size_t{2} * kMaxDepth)
        versions.erase(versions.begin(), versions.begin() + kMaxDepth);
      versions.push_back({change, write, word.write, source_of_(address), 0});
      std::memcpy(&versions.back().value, Span{address}.data(), kWordBytes);
    }
    word.write = word.accesses = write;
  }
}

void StaleReads::NoteUntrackedWrite() { untracked_ = order_.causes.Union(untracked_, past_); }

void StaleReads::Forget(Span allocation) { EraseAddresses(words_, allocation, kWordBytes); }

}  // namespace kernelgate::sim
