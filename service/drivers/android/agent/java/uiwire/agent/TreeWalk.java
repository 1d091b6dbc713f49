package uiwire.agent;

import android.view.accessibility.AccessibilityNodeInfo;
import android.view.accessibility.AccessibilityWindowInfo;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import uiwire.agent.Failure.Code;

/** One try at reading every window. It fails as unreadable rather than miss content. */
final class TreeWalk {
  static final int MAX_BYTES = 16 << 20;
  private static final int MAX_LEVELS = 1000;

  /** Children that came back null though their parent still lists them. The tree lacks these. */
  final Set<NodeId> nullChildren = new HashSet<>();

  private final Automation automation;
  private final Batches batches;
  private final List<AccessibilityWindowInfo> windows;
  private final Tree tree;
  private final Set<NodeId> visited = new HashSet<>();

  TreeWalk(Automation automation, ScreenEvents events) {
    this.automation = automation;
    this.batches = new Batches(automation, events);
    this.windows = Windows.read(automation);
    this.tree = new Tree(Windows.summary(windows));
  }

  static Failure tooLarge() {
    return new Failure(Code.TOO_LARGE, "the tree is over the limit of 1000 levels or 16 MiB");
  }

  Tree run() throws Failure {
    List<AccessibilityNodeInfo> roots = new ArrayList<>();
    for (AccessibilityWindowInfo window : windows) {
      roots.add(batches.root(window));
    }
    if (!hasFrontWindow(roots)) {
      // Android leaves out a window that has yet to register, so this may be the bars alone.
      automation.relistWindowsIfDue();
      AccessibilityNodeInfo active = automation.activeRoot();
      if (active == null || isOnDefaultDisplay(active)) {
        // No wrappers, since they would tell the service that it has every window.
        addRoot(active, Cover.NONE);
        return tree;
      }
      if (!hasAppWindow()) {
        throw new Failure(Code.UNREADABLE, "the active window may be on another display");
      }
    }
    tree.addMarkup("<display id=\"0\">");
    for (int i = 0; i < windows.size(); i++) {
      AccessibilityWindowInfo window = windows.get(i);
      tree.addMarkup(Windows.startTag(window) + ">");
      if (roots.get(i) != null || window.getType() == AccessibilityWindowInfo.TYPE_APPLICATION) {
        addRoot(roots.get(i), Cover.of(window.getId(), windows));
      }
      tree.addMarkup("</window>");
    }
    tree.addMarkup("</display>");
    return tree;
  }

  private boolean hasFrontWindow(List<AccessibilityNodeInfo> roots) {
    boolean found = false;
    for (int i = 0; i < windows.size(); i++) {
      if (windows.get(i).isActive() || windows.get(i).isFocused()) {
        if (roots.get(i) == null) {
          return false;
        }
        found = true;
      }
    }
    return found;
  }

  private boolean hasAppWindow() {
    for (AccessibilityWindowInfo window : windows) {
      if (window.getType() == AccessibilityWindowInfo.TYPE_APPLICATION) {
        return true;
      }
    }
    return false;
  }

  // A node does not name its display.
  private boolean isOnDefaultDisplay(AccessibilityNodeInfo root) {
    for (AccessibilityWindowInfo window : windows) {
      if (window.getId() == root.getWindowId()) {
        return true;
      }
    }
    return !automation.isAnotherDisplayOn();
  }

  private void addRoot(AccessibilityNodeInfo root, Cover cover) throws Failure {
    if (root == null) {
      throw new Failure(Code.UNREADABLE, "the app's window has no root");
    }
    add(root, 0, 1, cover);
  }

  private void add(AccessibilityNodeInfo view, int index, int level, Cover cover) throws Failure {
    // Some apps list a node twice, or as its own descendant.
    if (!visited.add(NodeId.of(view))) {
      return;
    }
    checkLimits(level);
    Tree.Place place = tree.open(Node.ofView(view, index, cover.shows(view)));
    Cover inside = cover.inside(view);
    for (int i = 0; i < view.getChildCount(); i++) {
      AccessibilityNodeInfo child = batches.child(view, i);
      if (child == null) {
        explainNullChild(view, NodeId.ofChild(view, i));
      } else if (inside.shows(child)) {
        add(child, i, level + 1, inside);
      }
    }
    List<Node> links = Links.of(view, automation);
    if (links == null) {
      throw changedMeanwhile();
    }
    for (Node link : links) {
      checkLimits(level + 1);
      tree.addLeaf(link);
    }
    tree.close(place);
  }

  private void checkLimits(int level) throws Failure {
    if (level > MAX_LEVELS || tree.xmlLength() > MAX_BYTES) {
      throw tooLarge();
    }
  }

  private void explainNullChild(AccessibilityNodeInfo parent, NodeId child) throws Failure {
    AccessibilityNodeInfo parentNow = automation.reread(NodeId.of(parent));
    if (parentNow == null) {
      throw changedMeanwhile();
    }
    Set<NodeId> childrenNow = children(parentNow);
    // A child that was only removed is no loss, but one that took its place would be.
    if (!children(parent).containsAll(childrenNow)) {
      throw changedMeanwhile();
    }
    if (childrenNow.contains(child)) {
      nullChildren.add(child);
    }
  }

  private static Set<NodeId> children(AccessibilityNodeInfo parent) {
    Set<NodeId> ids = new HashSet<>();
    for (int i = 0; i < parent.getChildCount(); i++) {
      ids.add(NodeId.ofChild(parent, i));
    }
    return ids;
  }

  static Failure changedMeanwhile() {
    return new Failure(Code.UNREADABLE, "part of the screen went away while it was being read");
  }
}
