package com.example.demo;

import android.content.Context;
import android.graphics.Rect;
import android.view.View;
import android.view.ViewGroup;
import android.widget.ArrayAdapter;
import android.widget.LinearLayout;
import android.widget.ListView;
import android.widget.ScrollView;
import android.widget.TextView;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Screens of real views, with many more nodes than one query to the app returns. */
final class LargeScreens {
  private static final Rect SCREEN = new Rect(0, 0, 1080, 2400);
  private static final int ROW_HEIGHT = 120;

  private final Page page;
  private final Context context;

  LargeScreens(Page page) {
    this.page = page;
    this.context = page.context;
  }

  void grid() {
    page.add("", column(36, y -> row(30, x -> text(x + "," + y))), SCREEN);
  }

  void cards() {
    page.add("", column(12, card -> column(10, line -> item(10 * card + line))), SCREEN);
  }

  /** Only the rows that show exist. */
  void recyclingList() {
    ListView list = page.add("", new ListView(context), SCREEN);
    list.setDivider(null);
    list.setAdapter(
        new ArrayAdapter<>(context, 0, IntStream.range(0, 500).boxed().toList()) {
          @Override
          public View getView(int position, View recycled, ViewGroup parent) {
            View item = item(position);
            item.setLayoutParams(new ListView.LayoutParams(SCREEN.width(), ROW_HEIGHT));
            return item;
          }
        });
  }

  /** Every row exists, and most are out of sight. */
  void scrollingList() {
    LinearLayout rows = new LinearLayout(context);
    rows.setOrientation(LinearLayout.VERTICAL);
    for (int i = 0; i < 300; i++) {
      String name = "Row " + i;
      rows.addView(row(3, part -> text(name + "." + part)), SCREEN.width(), ROW_HEIGHT);
    }
    page.add("", new ScrollView(context), SCREEN).addView(rows);
  }

  /** Each level has the next, and then two texts. */
  void deep() {
    View inner = text("Core");
    for (int level = 60; level > 0; level--) {
      Page outer = new Page(context);
      outer.add("", inner, SCREEN);
      outer.label("", "Left " + level, new Rect(0, 30 * level, 540, 30 * level + 30));
      outer.label("", "Right " + level, new Rect(540, 30 * level, 1080, 30 * level + 30));
      inner = outer.layout;
    }
    page.add("", inner, SCREEN);
  }

  // Ten nodes.
  private View item(int number) {
    View[] parts = {
      text("Item " + number),
      column(2, i -> text("Title " + i)),
      column(3, i -> text("Detail " + i)),
      text("More")
    };
    return row(parts.length, i -> parts[i]);
  }

  private View text(String words) {
    TextView text = new TextView(context);
    text.setText(words);
    return text;
  }

  private View row(int count, IntFunction<View> child) {
    LinearLayout row = new LinearLayout(context);
    for (int i = 0; i < count; i++) {
      row.addView(child.apply(i), share(0, ViewGroup.LayoutParams.MATCH_PARENT));
    }
    return row;
  }

  private View column(int count, IntFunction<View> child) {
    LinearLayout column = new LinearLayout(context);
    column.setOrientation(LinearLayout.VERTICAL);
    for (int i = 0; i < count; i++) {
      column.addView(child.apply(i), share(ViewGroup.LayoutParams.MATCH_PARENT, 0));
    }
    return column;
  }

  private static LinearLayout.LayoutParams share(int width, int height) {
    return new LinearLayout.LayoutParams(width, height, 1);
  }
}
