package com.example.demo;

import android.content.Context;
import android.graphics.Rect;
import android.text.InputType;
import android.view.View;
import android.view.accessibility.AccessibilityNodeInfo;
import android.widget.Button;
import android.widget.EditText;
import android.widget.FrameLayout;
import android.widget.TextView;

/** One screen, with its views at fixed pixels: the same as the C++ simulator's demo app has. */
final class Page {
  final Context context;
  final FrameLayout layout;

  Page(Context context) {
    this.context = context;
    this.layout = new FrameLayout(context);
  }

  static Rect band(int top, int height) {
    return new Rect(48, top, 1032, top + height);
  }

  static Rect left(int top) {
    return new Rect(48, top, 520, top + 120);
  }

  static Rect right(int top) {
    return new Rect(560, top, 1032, top + 120);
  }

  /** Gives a view a resource id. The app has no compiled resources to take one from. */
  static <T extends View> T named(String id, T view) {
    if (!id.isEmpty()) {
      view.setAccessibilityDelegate(
          new View.AccessibilityDelegate() {
            @Override
            public void onInitializeAccessibilityNodeInfo(View host, AccessibilityNodeInfo info) {
              super.onInitializeAccessibilityNodeInfo(host, info);
              info.setViewIdResourceName(DemoActivity.PACKAGE + ":id/" + id);
            }
          });
    }
    return view;
  }

  <T extends View> T add(String id, T view, Rect bounds) {
    FrameLayout.LayoutParams params = new FrameLayout.LayoutParams(bounds.width(), bounds.height());
    params.setMargins(bounds.left, bounds.top, 0, 0);
    layout.addView(named(id, view), params);
    return view;
  }

  void title(String text) {
    label("title", text, band(150, 120)).setTextSize(24);
  }

  TextView label(String id, CharSequence text, Rect bounds) {
    TextView label = add(id, new TextView(context), bounds);
    label.setText(text);
    return label;
  }

  Button button(String id, String text, Rect bounds, Runnable onClick) {
    Button button = add(id, new Button(context), bounds);
    button.setAllCaps(false);
    button.setPadding(0, 0, 0, 0);
    button.setText(text);
    button.setOnClickListener(view -> onClick.run());
    return button;
  }

  EditText field(String id, String hint, Rect bounds) {
    EditText field = add(id, new EditText(context), bounds);
    field.setInputType(InputType.TYPE_CLASS_TEXT);
    field.setTextSize(14);
    field.setHint(hint);
    return field;
  }
}
