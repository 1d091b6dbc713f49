#include "tests/sim/apk.h"
#include <zip.h>
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tests/sim/io.h"

namespace uiwire::sim {
namespace {

constexpr uint32_t kNoString = 0xFFFFFFFF;
constexpr char kSignerEntry[] = "META-INF/CERT.SF";

// The attributes that Android knows by id. Their names come first in the pool.
constexpr std::pair<const char*, uint32_t> kAttributeIds[] = {
    {"name", 0x01010003},
    {"minSdkVersion", 0x0101020c},
    {"versionCode", 0x0101021b},
    {"versionName", 0x0101021c},
    {"targetSdkVersion", 0x01010270},
    {"isSplitRequired", 0x01010591}};

std::string Short(uint32_t value) { return ToLittleEndian(value).substr(0, 2); }

std::string Chunk(uint32_t type, const std::string& header,
                  const std::string& body) {
  return absl::StrCat(Short(type), Short(8 + header.size()),
                      ToLittleEndian(8 + header.size() + body.size()), header,
                      body);
}

class BinaryXml {
 public:
  BinaryXml() {
    for (const auto& [name, id] : kAttributeIds) Index(name);
  }

  std::string Text(const std::string& name, const std::string& value) {
    return Attribute(name, Index(value), 0x03, Index(value));
  }
  std::string Number(const std::string& name, int value) {
    return Attribute(name, kNoString, 0x10, value);
  }

  void Open(const std::string& tag, const std::string& attributes) {
    Node(0x102, tag,
         absl::StrCat(Short(20), Short(20), Short(attributes.size() / 20),
                      std::string(6, '\0'), attributes));
  }
  void Close(const std::string& tag) { Node(0x103, tag, ""); }

  std::string Bytes() const {
    std::string offsets;
    std::string texts;
    for (const std::string& text : strings_) {
      offsets += ToLittleEndian(texts.size());
      texts += Short(text.size());
      for (const char c : text + '\0') texts += Short(static_cast<uint8_t>(c));
    }
    texts.resize((texts.size() + 3) / 4 * 4);
    std::string ids;
    for (const auto& [name, id] : kAttributeIds) ids += ToLittleEndian(id);
    const std::string header =
        absl::StrCat(ToLittleEndian(strings_.size()), std::string(8, '\0'),
                     ToLittleEndian(28 + offsets.size()), ToLittleEndian(0));
    return Chunk(
        0x3, "",
        Chunk(0x1, header, offsets + texts) + Chunk(0x180, "", ids) + nodes_);
  }

 private:
  uint32_t Index(const std::string& text) {
    const size_t index = std::ranges::find(strings_, text) - strings_.begin();
    if (index == strings_.size()) strings_.push_back(text);
    return index;
  }
  std::string Attribute(const std::string& name, uint32_t raw, uint32_t type,
                        uint32_t data) {
    const uint32_t space =
        Index(name) < std::size(kAttributeIds)
            ? Index("http://schemas.android.com/apk/res/android")
            : kNoString;
    return absl::StrCat(ToLittleEndian(space), ToLittleEndian(Index(name)),
                        ToLittleEndian(raw), ToLittleEndian(type << 24 | 8),
                        ToLittleEndian(data));
  }
  void Node(uint32_t type, const std::string& tag, const std::string& rest) {
    nodes_ += Chunk(type, ToLittleEndian(1) + ToLittleEndian(kNoString),
                    absl::StrCat(ToLittleEndian(kNoString),
                                 ToLittleEndian(Index(tag)), rest));
  }

  std::vector<std::string> strings_;
  std::string nodes_;
};

std::string ManifestOf(const Apk& apk) {
  BinaryXml xml;
  std::string attributes = xml.Number("versionCode", apk.version_code);
  attributes += xml.Text("versionName", apk.version_name);
  if (apk.needs_splits) attributes += xml.Number("isSplitRequired", 1);
  attributes += xml.Text("package", apk.package);
  if (!apk.split.empty()) attributes += xml.Text("split", apk.split);
  xml.Open("manifest", attributes);
  xml.Open("uses-sdk", xml.Number("minSdkVersion", apk.min_sdk) +
                           xml.Number("targetSdkVersion", apk.target_sdk));
  xml.Close("uses-sdk");
  for (const std::string& permission : apk.permissions) {
    xml.Open("uses-permission", xml.Text("name", permission));
    xml.Close("uses-permission");
  }
  xml.Close("manifest");
  return xml.Bytes();
}

// Throws std::out_of_range if it is damaged.
Apk ApkOfManifest(const std::string& xml) {
  const auto word = [&](size_t at) {
    return FromLittleEndian(xml.substr(at, 4));
  };
  const auto half = [&](size_t at) { return word(at) & 0xFFFF; };
  Apk apk = {
      .package = "", .version_code = 0, .version_name = "", .permissions = {}};
  std::vector<std::string> strings;
  for (size_t at = 8; at < xml.size(); at += std::max(word(at + 4), 8u)) {
    const size_t body = at + half(at + 2);
    for (size_t i = 0; half(at) == 0x1 && i < word(at + 8); ++i) {
      const size_t start = at + word(at + 20) + word(body + 4 * i);
      const bool is_utf8 = (word(at + 16) & 0x100) != 0;
      std::string& text = strings.emplace_back();
      for (size_t c = start + 2; xml.at(c) != '\0'; c += is_utf8 ? 1 : 2)
        text += xml[c];
    }
    for (size_t i = 0; half(at) == 0x102 && i < half(body + 12); ++i) {
      const size_t attribute = body + half(body + 8) + 20 * i;
      const std::string name =
          strings.at(word(body + 4)) + " " + strings.at(word(attribute + 4));
      const uint32_t data = word(attribute + 16);
      const std::string text =
          xml.at(attribute + 15) == 0x03 ? strings.at(data) : "";
      if (name == "manifest package") apk.package = text;
      if (name == "manifest split") apk.split = text;
      if (name == "manifest versionCode") apk.version_code = data;
      if (name == "manifest versionName") apk.version_name = text;
      if (name == "manifest isSplitRequired") apk.needs_splits = data != 0;
      if (name == "uses-sdk minSdkVersion") apk.min_sdk = data;
      if (name == "uses-sdk targetSdkVersion") apk.target_sdk = data;
      if (name == "uses-permission name") apk.permissions.push_back(text);
    }
  }
  return apk;
}

using Zip = std::unique_ptr<zip_t, void (*)(zip_t*)>;

std::string ZipEntry(const Zip& zip, const char* name) {
  zip_file_t* file = zip_fopen(zip.get(), name, 0);
  if (file == nullptr) return "";
  std::string bytes(1 << 20, '\0');
  bytes.resize(
      std::max<zip_int64_t>(zip_fread(file, bytes.data(), bytes.size()), 0));
  zip_fclose(file);
  return bytes;
}

}  // namespace

void WriteApk(const Apk& apk, const std::string& path, size_t padding) {
  zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  if (zip == nullptr) throw std::runtime_error("cannot write " + path);
  std::map<std::string, std::string> entries = {
      {"AndroidManifest.xml", ManifestOf(apk)}};
  if (!apk.signer.empty()) entries[kSignerEntry] = apk.signer;
  if (!apk.abi.empty()) entries["lib/" + apk.abi + "/libapp.so"];
  for (const auto& [name, bytes] : entries)
    zip_file_add(zip, name.c_str(),
                 zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
  if (padding > 0) {
    std::FILE* zeros = std::tmpfile();
    if (zeros == nullptr || ftruncate(fileno(zeros), padding) != 0)
      ThrowErrno("padding an APK");
    zip_set_file_compression(
        zip,
        zip_file_add(zip, "assets/padding",
                     zip_source_filep(zip, zeros, 0, padding), 0),
        ZIP_CM_STORE, 0);
  }
  if (zip_close(zip) == 0) return;
  const std::string why = zip_strerror(zip);
  zip_discard(zip);
  throw std::runtime_error("cannot write " + path + ": " + why);
}

std::optional<Apk> ReadApk(const std::string& path) try {
  const Zip zip(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (zip == nullptr) return std::nullopt;
  Apk apk = ApkOfManifest(ZipEntry(zip, "AndroidManifest.xml"));
  if (apk.package.empty()) return std::nullopt;
  // One with code is real, and has its signature outside the zip's entries.
  apk.signer = zip_name_locate(zip.get(), "classes.dex", 0) >= 0
                   ? "debug"
                   : ZipEntry(zip, kSignerEntry);
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.get(), 0); ++i) {
    absl::string_view name = zip_get_name(zip.get(), i, 0);
    if (absl::ConsumePrefix(&name, "lib/") && apk.abi != "arm64-v8a")
      apk.abi = std::string(name.substr(0, name.find('/')));
  }
  return apk;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace uiwire::sim
