package com.example.demo;

import android.graphics.Color;
import android.text.Editable;
import android.text.InputType;
import android.text.SpannableString;
import android.text.Spanned;
import android.text.method.LinkMovementMethod;
import android.text.style.ClickableSpan;
import android.view.View;
import android.widget.Button;
import android.widget.EditText;
import android.widget.PopupMenu;
import android.widget.PopupWindow;
import android.widget.SeekBar;
import android.widget.TextView;

/** Stock widgets that the C++ simulator's demo app does not have. */
final class WidgetsScreen {
  private static final String TERMS =
      "I accept the Terms and also the Privacy policy of this demo app, in full.";

  private final DemoActivity activity;
  private final Page page;
  private final TextView status;

  WidgetsScreen(DemoActivity activity, Page page) {
    this.activity = activity;
    this.page = page;
    page.title("Widgets");
    status = page.label("status", "nothing yet", Page.band(280, 80));
  }

  void build() {
    EditText phone = page.field("phone", "Phone", Page.band(400, 140));
    phone.setInputType(InputType.TYPE_CLASS_PHONE);
    phone.addTextChangedListener((AfterEdit) WidgetsScreen::maskPhoneNumber);
    page.field("message", "Message", Page.band(560, 240))
        .setInputType(InputType.TYPE_CLASS_TEXT | InputType.TYPE_TEXT_FLAG_MULTI_LINE);
    SeekBar volume = page.add("volume", new SeekBar(activity), Page.band(840, 100));
    volume.setContentDescription("Volume");
    volume.setProgress(30);
    terms();
    Button menu = page.button("menu", "Menu", Page.left(1200), () -> {});
    menu.setOnClickListener(this::showMenu);
    Button popup = page.button("popup", "Popup", Page.right(1200), () -> {});
    popup.setOnClickListener(this::showPopup);
    page.button(
        "dialog",
        "Dialog",
        Page.left(1600),
        () -> activity.ask("Delete it?", "Keep", "Delete", () -> status.setText("Deleted")));
    // Capitals are the theme's default for a button.
    page.button("shout", "Shout", Page.right(1600), () -> status.setText("tap on Shout"))
        .setAllCaps(true);
  }

  // (555) 123-4567
  private static void maskPhoneNumber(Editable text) {
    String digits = text.toString().replaceAll("\\D", "");
    StringBuilder masked = new StringBuilder();
    for (int i = 0; i < Math.min(digits.length(), 10); i++) {
      masked.append(i == 0 ? "(" : i == 3 ? ") " : i == 6 ? "-" : "").append(digits.charAt(i));
    }
    if (!masked.toString().contentEquals(text)) {
      text.replace(0, text.length(), masked);
    }
  }

  // The second link wraps onto a second line.
  private void terms() {
    SpannableString text = new SpannableString(TERMS);
    for (String words : new String[] {"Terms", "Privacy policy of this demo app"}) {
      ClickableSpan link =
          new ClickableSpan() {
            @Override
            public void onClick(View view) {
              status.setText("Opened " + words);
            }
          };
      int start = TERMS.indexOf(words);
      text.setSpan(link, start, start + words.length(), Spanned.SPAN_EXCLUSIVE_EXCLUSIVE);
    }
    page.label("terms", text, Page.band(980, 180))
        .setMovementMethod(LinkMovementMethod.getInstance());
  }

  // A menu takes focus, and every touch on the screen.
  private void showMenu(View anchor) {
    PopupMenu menu = new PopupMenu(activity, anchor);
    menu.getMenu().add("Rename");
    menu.getMenu().add("Share");
    menu.setOnMenuItemClickListener(
        item -> {
          status.setText("Chose " + item.getTitle());
          return true;
        });
    menu.show();
    activity.closeWithScreen(menu::dismiss);
  }

  // This popup takes neither, like a list of suggestions.
  private void showPopup(View anchor) {
    Button tip = Page.named("tip", new Button(activity));
    tip.setAllCaps(false);
    tip.setText("Got it");
    tip.setBackgroundColor(Color.CYAN);
    PopupWindow popup = new PopupWindow(tip, anchor.getWidth(), 160);
    tip.setOnClickListener(
        view -> {
          status.setText("tap on Got it");
          popup.dismiss();
        });
    popup.showAsDropDown(anchor);
    activity.closeWithScreen(popup::dismiss);
  }
}
