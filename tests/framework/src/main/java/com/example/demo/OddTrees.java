package com.example.demo;

import android.content.Context;
import android.graphics.Rect;
import android.text.Html;
import android.text.TextUtils;
import android.view.View;
import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityNodeProvider;
import android.widget.TextView;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Screens that are hard to read. Most are of virtual nodes, as a web view or Compose gives. */
final class OddTrees {
  private static final int HOST = AccessibilityNodeProvider.HOST_VIEW_ID;
  private static final Rect BOUNDS = Page.band(300, 100);

  // From the window's root down to the view that hosts the virtual nodes.
  private static final int REAL_LEVELS = 5;

  // A node with this text is a password that, unlike a TextView, does not mask itself.
  private static final String BARE_PASSWORD = "a😀z";

  private OddTrees() {}

  static void build(String name, Page page) {
    switch (name) {
      case "null-child" -> add(page, row(3), id -> id == 2 ? null : "Node " + id);
      case "cycle" -> add(page, id -> List.of(id == 1 ? 2 : 1), id -> "Node " + id);
      case "bad-characters" -> add(page, row(1), id -> "a\0\1\ud800\uffff<&>\"'\t\r\n😀z");
      case "bare-password" -> add(page, row(1), id -> BARE_PASSWORD);
      case "silent" -> {
        AtomicInteger reads = new AtomicInteger();
        // More nodes than come with the root.
        add(page, row(60), id -> "Node " + reads.incrementAndGet());
      }
      case "links" ->
          page.label(
              "", Html.fromHtml("<a href=x>link</a> and ".repeat(20), 0), Page.band(300, 600));
      case "cut-off-link" -> {
        String html = "First line<br>Second line<br>The third line<br><a href=x>More</a>";
        TextView preview = page.label("preview", Html.fromHtml(html, 0), Page.band(300, 600));
        preview.setMaxLines(2);
        preview.setEllipsize(TextUtils.TruncateAt.END);
      }
      case "faded" -> {
        page.label("above", "Above", Page.band(300, 100)).setAlpha(0);
        page.label("under", "Under", Page.band(1200, 100));
      }
      case "supplements" -> {
        supplement(page.field("", "", Page.band(300, 140)), "Surname");
        supplement(page.field("", "City", Page.band(500, 140)), "Other");
      }
      case "1000-levels" -> add(page, chain(1000 - REAL_LEVELS), id -> "Node " + id);
      case "1001-levels" -> add(page, chain(1001 - REAL_LEVELS), id -> "Node " + id);
      case "17-mib" -> add(page, row(68), id -> "<".repeat(1 << 16));
      default -> throw new IllegalArgumentException("no screen is called " + name);
    }
  }

  // On the node, as a web view does: View.setSupplementalDescription does not reach it.
  private static void supplement(View view, String words) {
    view.setAccessibilityDelegate(
        new View.AccessibilityDelegate() {
          @Override
          public void onInitializeAccessibilityNodeInfo(View host, AccessibilityNodeInfo info) {
            super.onInitializeAccessibilityNodeInfo(host, info);
            info.setSupplementalDescription(words);
          }
        });
  }

  private static IntFunction<List<Integer>> row(int count) {
    return id -> IntStream.rangeClosed(1, id == HOST ? count : 0).boxed().toList();
  }

  private static IntFunction<List<Integer>> chain(int length) {
    return id -> id == length ? List.of() : List.of(id == HOST ? 1 : id + 1);
  }

  /** A node whose text is null is itself null. */
  private static void add(
      Page page, IntFunction<List<Integer>> children, IntFunction<String> text) {
    page.add("", new Host(page.context, children, text), BOUNDS);
  }

  private static final class Host extends View {
    private final IntFunction<List<Integer>> children;
    private final IntFunction<String> text;

    Host(Context context, IntFunction<List<Integer>> children, IntFunction<String> text) {
      super(context);
      this.children = children;
      this.text = text;
    }

    @Override
    public AccessibilityNodeProvider getAccessibilityNodeProvider() {
      return new AccessibilityNodeProvider() {
        @Override
        public AccessibilityNodeInfo createAccessibilityNodeInfo(int id) {
          return node(id);
        }
      };
    }

    private AccessibilityNodeInfo node(int id) {
      AccessibilityNodeInfo node = AccessibilityNodeInfo.obtain(this, id);
      if (id == HOST) {
        onInitializeAccessibilityNodeInfo(node);
      } else {
        String words = text.apply(id);
        if (words == null) {
          return null;
        }
        node.setText(words);
        node.setPassword(words.equals(BARE_PASSWORD));
        node.setBoundsInScreen(BOUNDS);
        node.setVisibleToUser(true);
      }
      children.apply(id).forEach(child -> node.addChild(this, child));
      return node;
    }
  }
}
