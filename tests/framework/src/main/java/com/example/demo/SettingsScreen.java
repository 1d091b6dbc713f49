package com.example.demo;

import android.graphics.Color;
import android.graphics.Rect;
import android.view.View;
import android.view.ViewGroup;
import android.widget.ArrayAdapter;
import android.widget.ListView;
import android.widget.Switch;
import android.widget.TextView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A list that recycles its rows, and runs on under a bottom bar. */
final class SettingsScreen {
  private static final String NAMES =
      "Wi‑Fi,Bluetooth,Mobile data,Airplane mode,Hotspot,Location,Notifications,Do not disturb,"
          + "Sounds,Vibration,Dark theme,Night light,Auto-rotate,Large text,Captions,Magnifier,"
          + "Backups,Sync on mobile data,Usage reports,Crash reports,Auto-update,Battery saver,"
          + "Data saver,Storage cleaner,Screen pinning,Guest mode,Beta features,Developer mode";
  private static final int ROW_HEIGHT = 200;
  private static final Rect BAR = new Rect(0, 2200, 1080, 2400);

  private final Set<String> switchedOn = new HashSet<>();

  void build(Page page) {
    page.title("Settings");
    List<String> names = new ArrayList<>(List.of(NAMES.split(",")));
    ArrayAdapter<String> adapter =
        new ArrayAdapter<>(page.context, 0, names) {
          @Override
          public View getView(int position, View recycled, ViewGroup list) {
            ViewGroup row = recycled == null ? newRow(page) : (ViewGroup) recycled;
            bind(row, getItem(position));
            return row;
          }
        };
    ListView list = page.add("list", new ListView(page.context), new Rect(0, 320, 1080, 2400));
    list.setDivider(null);
    list.setPadding(0, 0, 0, BAR.height());
    list.setClipToPadding(false);
    list.setAdapter(adapter);
    list.setOnItemClickListener(
        (parent, row, position, id) -> {
          if (!switchedOn.remove(names.get(position))) {
            switchedOn.add(names.get(position));
          }
          adapter.notifyDataSetChanged();
        });

    Page bar = new Page(page.context);
    bar.layout.setBackgroundColor(Color.LTGRAY);
    // The bar takes touches, and nothing in the tree says so.
    bar.layout.setOnTouchListener((view, event) -> true);
    bar.button(
        "reverse",
        "Reverse",
        Page.right(40),
        () -> {
          Collections.reverse(names);
          adapter.notifyDataSetChanged();
        });
    page.add("bottom_bar", bar.layout, BAR);
  }

  // As in Android's Settings, the row takes the tap and the switch only shows.
  private static ViewGroup newRow(Page page) {
    Page row = new Page(page.context);
    row.layout.setMinimumHeight(ROW_HEIGHT);
    row.label("name", "", new Rect(48, 35, 840, 105));
    row.label("summary", "", new Rect(48, 110, 840, 165));
    Switch toggle = row.add("switch", new Switch(page.context), new Rect(880, 60, 1032, 140));
    toggle.setClickable(false);
    toggle.setFocusable(false);
    return row.layout;
  }

  private void bind(ViewGroup row, String name) {
    boolean on = switchedOn.contains(name);
    ((TextView) row.getChildAt(0)).setText(name);
    ((TextView) row.getChildAt(1)).setText(on ? "On" : "Off");
    ((Switch) row.getChildAt(2)).setChecked(on);
  }
}
