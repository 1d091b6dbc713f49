
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/sim/basics.h"
#include "tests/sim/view.h"

namespace uiwire::sim {
namespace {

class XmlWriter {
 public:
  XmlWriter(const Window& window, const RenderOptions& options)
      : package_(window.package),
        options_(options),
        plain_(options.dialect != Dialect::kUiAutomator2),
        agent_(options.dialect == Dialect::kAgent) {
    xml_ = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>";
    absl::StrAppend(
        &xml_, plain_
                   ? R"(<hierarchy rotation="0">)"
                   : "\r\n"
                     R"(<hierarchy index="0" class="hierarchy" rotation="0" )"
                     R"(width="1080" height="2274">)");
    if (agent_) {
      WriteWindows(window);
      return;
    }
    // Before Android 14 the dump cuts bounds to the usable size.
    Write(window.root, 0, 1,
          plain_ && options.sdk <= 33 ? kUsableDisplay : kDisplay);
    if (!plain_ && !options.toast.empty()) WriteToast();
    absl::StrAppend(&xml_, plain_ ? "" : "\r\n", "</hierarchy>");
  }

  std::string Take() { return std::move(xml_); }

 private:
  void WriteWindows(const Window& window) {
    const auto write = [&](const char* type, int layer,
                           const std::string& package, const View& root) {
      absl::StrAppend(&xml_, "<window type=\"", type, "\" layer=\"", layer,
                      "\"");
      Flag("active", layer == 0);
      WriteBounds(root.bounds.Intersect(kDisplay));
      xml_ += ">";
      package_ = package;
      Write(root, 0, 1, kDisplay);
      xml_ += "</window>";
    };
    xml_ += R"(<display id="0">)";
    write(window.package == "com.android.systemui" ? "TYPE_SYSTEM"
                                                   : "TYPE_APPLICATION",
          0, window.package, window.root);
    const Rect bar = {0, 0, 1080, 63};
    write("TYPE_SYSTEM", 2, "com.android.systemui",
          {.bounds = bar,
           .children = {{.type = "android.widget.TextView",
                         .id = "clock",
                         .bounds = {40, 0, 200, 63},
                         .text = "9:30"}}});
    if (window.has_keyboard) {
      write("TYPE_INPUT_METHOD", 1, "com.android.inputmethod.latin",
            {.bounds = kKeyboard,
             .children = {{.bounds = {480, 1800, 600, 1950},
                           .description = "g",
                           .on_touch = [](const std::string&) {}}}});
    }
    xml_ += "</display>";
    if (!options_.toast.empty()) {
      xml_ += R"(<node class="android.widget.Toast")";
      Attribute("text", options_.toast);
      Attribute("package", window.package);
      xml_ += "/>";
    }
    xml_ += "</hierarchy>";
  }

  void WriteBounds(const Rect& r) {
    absl::StrAppend(&xml_, " bounds=\"[", r.left, ",", r.top, "][", r.right,
                    ",", r.bottom, "]\"");
  }

  void Attribute(absl::string_view name, absl::string_view value) {
    const char quote = absl::StrContains(value, '"') ? '\'' : '"';
    absl::StrAppend(&xml_, " ", name, "=", std::string(1, quote));
    while (!value.empty()) {
      const char32_t c = TakeCharacter(value);
      if (c == '&' || c == '<' || c == '>') {
        xml_ += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
      } else if (c == '\'' && quote == '\'') {
        xml_ += "&apos;";
      } else if (c == '\n' || c == '\r' || c == '\t' || c > 0xFFFF) {
        absl::StrAppend(&xml_, "&#", static_cast<uint32_t>(c), ";");
      } else if (c < ' ' || (c >= 0x7F && c <= 0x9F && c != 0x85)) {
        xml_ += plain_ ? '.' : '?';
      } else {
        AppendCharacter(c, xml_);
      }
    }
    xml_ += quote;
  }

  void Flag(absl::string_view name, bool value) {
    absl::StrAppend(&xml_, " ", name, value ? "=\"true\"" : "=\"false\"");
  }

  // The server leaves out what is not set.
  void IfSet(absl::string_view name, absl::string_view value) {
    if (plain_ || !value.empty()) Attribute(name, value);
  }

  void Indent(int depth) {
    if (!plain_) absl::StrAppend(&xml_, "\r\n", std::string(2 * depth, ' '));
  }

  void Write(const View& view, int index, int depth, const Rect& clip) {
    const Rect r = view.bounds.Intersect(clip);
    if ((r.empty() && depth > 1) || depth > options_.max_depth) return;
    const std::string tag = plain_ ? "node" : view.type;
    Indent(depth);
    absl::StrAppend(&xml_, "<", tag, " index=\"", index, "\"");
    Attribute("text", ShownText(view, options_.dialect));
    IfSet("resource-id", view.id.empty() ? "" : package_ + ":id/" + view.id);
    Attribute("class", view.type);
    Attribute("package", package_);
    IfSet("content-desc", view.description);
    Flag("checkable", view.checkable);
    Flag("checked", view.checked);
    Flag("clickable", view.clickable());
    Flag("enabled", view.enabled);
    Flag("focusable", view.clickable());
    Flag("focused", view.focused);
    Flag("scrollable", view.on_scroll != nullptr);
    Flag("long-clickable", view.field != nullptr);
    Flag("password", view.password);
    Flag("selected", false);
    WriteBounds(r);
    if (!plain_ || agent_ || options_.sdk >= 35) {
      absl::StrAppend(&xml_, " drawing-order=\"", index + 1, "\"");
      IfSet("hint", view.hint);
    }
    if (!plain_ || (agent_ && view.field != nullptr))
      Flag("showing-hint",
           view.field != nullptr && view.field->empty() && !view.hint.empty());
    if (!plain_) {
      xml_ +=
          R"( displayed="true" a11y-important="true" screen-reader-focusable="false")"
          R"( text-entry-key="false" dismissable="false" a11y-focused="false" heading="false")"
          R"( live-region="0" context-clickable="false" content-invalid="false")";
    }
    const size_t tag_end = xml_.size();
    xml_ += ">";
    for (size_t i = 0; i < view.children.size(); ++i) {
      Write(view.children[i], i, depth + 1, view.on_scroll ? r : clip);
    }
    if (xml_.size() == tag_end + 1) {
      xml_.replace(tag_end, 1, " />");
      return;
    }
    Indent(depth);
    absl::StrAppend(&xml_, "</", tag, ">");
  }

  void WriteToast() {
    Indent(1);
    xml_ += R"(<android.widget.Toast index="1" package="com.android.settings")"
            R"( class="android.widget.Toast")";
    Attribute("text", options_.toast);
    xml_ += R"( displayed="true" />)";
  }

  std::string package_;
  const RenderOptions& options_;
  const bool plain_;
  const bool agent_;
  std::string xml_;
};

}  // namespace

std::string ShownText(const View& view, Dialect dialect) {
  // Only the dump leaves out a slider's value.
  if (view.on_value && dialect == Dialect::kUiAutomator) return "";
  if (view.field == nullptr) return view.text;
  if (view.field->empty())
    return view.hint.empty() ? view.placeholder : view.hint;
  // The UiAutomator2 server can hand a password over as it is.
  if (!view.password || dialect == Dialect::kUiAutomator2) return *view.field;
  std::string bullets;
  // Android has a bullet for each UTF-16 unit.
  for (absl::string_view rest = *view.field; !rest.empty();)
    bullets +=
        TakeCharacter(rest) > 0xFFFF && dialect != Dialect::kWda ? "••" : "•";
  return bullets;
}

std::string RenderXml(const Window& window, const RenderOptions& options) {
  return options.dialect == Dialect::kWda ? RenderIosXml(window, options)
                                          : XmlWriter(window, options).Take();
}

}  // namespace uiwire::sim
