#include "service/drivers/android/apps/manifest.h"

#include <zip.h>

#include <memory>

#include "service/base/error.h"
#include "service/base/text.h"
#include "service/base/validation.h"

namespace uiwire::service {
namespace {

// A part of a binary XML file. Reading past its end gives zeros.
struct XmlChunk {
  absl::string_view bytes;

  uint32_t Number(size_t at, size_t width) const {
    uint32_t value = 0;
    for (size_t i = 0; i < width && at + i < bytes.size(); ++i)
      value |= uint32_t{static_cast<uint8_t>(bytes[at + i])} << (8 * i);
    return value;
  }
  uint32_t type() const { return Number(0, 2); }
  size_t body() const { return Number(2, 2); }
};

// Empty if the pool has no such string, or it is too long to be a name.
std::string PoolString(const XmlChunk& pool, size_t index) {
  constexpr size_t kLongest = 1024;
  if (index >= pool.Number(8, 4)) return "";
  size_t at =
      size_t{pool.Number(20, 4)} + pool.Number(pool.body() + 4 * index, 4);
  const size_t unit = (pool.Number(16, 4) & 0x100) != 0 ? 1 : 2;
  const auto take_length = [&] {
    const size_t top = size_t{1} << (8 * unit - 1);
    const size_t first = pool.Number(at, unit);
    at += first < top ? unit : 2 * unit;
    return first < top ? first
                       : (first - top) * 2 * top + pool.Number(at - unit, unit);
  };
  if (unit == 1) take_length();  // In characters; the bytes follow.
  const size_t length = take_length();
  if (length > kLongest || at + length * unit > pool.bytes.size()) return "";
  // Only ASCII names are needed.
  std::string text;
  for (size_t i = 0; i < length; ++i) {
    const uint32_t character = pool.Number(at + i * unit, unit);
    text += character < 0x80 ? static_cast<char>(character) : '?';
  }
  return text;
}

Manifest ManifestOfTag(const XmlChunk& tag, const XmlChunk& pool,
                       const XmlChunk& ids) {
  constexpr uint32_t kVersionCodeId = 0x0101021b;
  constexpr uint32_t kReferenceType = 1;
  constexpr uint32_t kStringType = 3;
  Manifest manifest;
  if (PoolString(pool, tag.Number(tag.body() + 4, 4)) != "manifest")
    return manifest;
  const size_t step = std::max(tag.Number(tag.body() + 10, 2), 20u);
  size_t at = tag.body() + tag.Number(tag.body() + 8, 2);
  for (size_t left = tag.Number(tag.body() + 12, 2);
       left > 0 && at < tag.bytes.size(); --left, at += step) {
    const size_t name = tag.Number(at + 4, 4);
    const uint32_t data = tag.Number(at + 16, 4);
    const std::string text = PoolString(
        pool,
        tag.Number(at + 15, 1) == kStringType ? data : tag.Number(at + 8, 4));
    if (PoolString(pool, name) == "package") manifest.package = text;
    if (PoolString(pool, name) == "split") manifest.split = text;
    if (ids.Number(ids.body() + 4 * name, 4) == kVersionCodeId)
      manifest.version_code = tag.Number(at + 15, 1) == kReferenceType
                                  ? std::nullopt
                                  : std::optional(data);
  }
  return manifest;
}

}  // namespace

absl::StatusOr<Manifest> ParseManifest(absl::string_view xml) {
  enum : uint32_t {
    kStrings = 0x1,
    kDocument = 0x3,
    kStartTag = 0x102,
    kIds = 0x180
  };
  if (XmlChunk{xml}.type() != kDocument)
    return absl::InvalidArgumentError("has a manifest that is not compiled");
  XmlChunk pool;
  XmlChunk ids;
  for (size_t at = 8, size = 0;
       (size = XmlChunk{xml}.Number(at + 4, 4)) >= 8 && at + size <= xml.size();
       at += size) {
    const XmlChunk chunk = {xml.substr(at, size)};
    if (chunk.type() == kStrings) pool = chunk;
    if (chunk.type() == kIds) ids = chunk;
    if (chunk.type() != kStartTag) continue;
    if (Manifest manifest = ManifestOfTag(chunk, pool, ids);
        CheckPackage(manifest.package, "").ok())
      return manifest;
    break;
  }
  return absl::InvalidArgumentError(
      "has a manifest that is damaged, or names no package");
}

absl::StatusOr<Manifest> ReadManifest(const std::filesystem::path& apk) {
  constexpr size_t kLargest = 8 << 20;
  const std::unique_ptr<zip_t, void (*)(zip_t*)> zip(
      zip_open(apk.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (zip == nullptr)
    return absl::InvalidArgumentError("is not a whole zip file");
  if (zip_name_locate(zip.get(), "BundleConfig.pb", 0) >= 0)
    return absl::InvalidArgumentError(
        "is an app bundle, from which bundletool makes APKs");
  zip_stat_t entry;
  if (zip_stat(zip.get(), "AndroidManifest.xml", 0, &entry) != 0)
    return absl::InvalidArgumentError(
        "has no AndroidManifest.xml; if it is an archive of APKs, unpack it");
  if (entry.size > kLargest)
    return absl::InvalidArgumentError("has a manifest of over 8 MiB");
  std::string xml(entry.size, '\0');
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(zip.get(), entry.index, 0), zip_fclose);
  if (file == nullptr ||
      zip_fread(file.get(), xml.data(), xml.size()) != std::ssize(xml))
    return absl::InvalidArgumentError("has a manifest that cannot be unpacked");
  return ParseManifest(xml);
}

}  // namespace uiwire::service
