package uiwire.agent;

import android.view.accessibility.AccessibilityNodeInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import uiwire.agent.Failure.Code;

/** Reads whole trees, remembers the last few, and compares their nodes with the screen. */
final class Trees {
  private static final int REMEMBERED = 8;
  private static final int RETRIES = 3;
  private static final long RETRY_PAUSE_MS = 10;

  // Android waits 5 s for an app that hangs. One such wait for a request is enough.
  private static final long GIVE_UP_NANOS = TimeUnit.SECONDS.toNanos(4);

  // Two frames at 60 Hz, so that a view in motion has moved between the two reads.
  private static final long STILL_NANOS = TimeUnit.MILLISECONDS.toNanos(35);

  private static final int DESCENDANTS_COMPARED = 3;

  private final Automation automation;
  private final ScreenEvents events;
  private final Map<Integer, Tree> remembered = new HashMap<>();
  private int lastNumber;

  Trees(Automation automation, ScreenEvents events) {
    this.automation = automation;
    this.events = events;
  }

  Tree read() throws Failure, InterruptedException {
    Tree tree = walkWithRetries();
    Node toast = events.toast();
    if (toast != null) {
      tree.addLeaf(toast);
    }
    return tree;
  }

  private Tree walkWithRetries() throws Failure, InterruptedException {
    long start = System.nanoTime();
    Set<NodeId> alwaysNull = new HashSet<>();
    for (int retry = 0; ; retry++) {
      TreeWalk walk = new TreeWalk(automation, events);
      boolean last = retry == RETRIES;
      try {
        Tree tree = walk.run();
        // Real apps list children that they never give. Those alone may be left out.
        if (walk.nullChildren.isEmpty() || (last && alwaysNull.containsAll(walk.nullChildren))) {
          return tree;
        }
      } catch (Failure e) {
        if (last || e.code != Code.UNREADABLE || System.nanoTime() - start > GIVE_UP_NANOS) {
          throw e;
        }
      }
      if (last) {
        throw TreeWalk.changedMeanwhile();
      }
      if (retry == 0) {
        alwaysNull.addAll(walk.nullChildren);
      }
      alwaysNull.retainAll(walk.nullChildren);
      Thread.sleep(RETRY_PAUSE_MS);
    }
  }

  /** Returns the tree's number. */
  int remember(Tree tree) {
    remembered.put(++lastNumber, tree);
    remembered.remove(lastNumber - REMEMBERED);
    return lastNumber;
  }

  Tree.Place find(int treeNumber, int nodeNumber) throws Failure {
    Tree tree = remembered.get(treeNumber);
    if (tree == null) {
      throw new Failure(Code.STALE, "the tree is forgotten");
    }
    Tree.Place place = tree.place(nodeNumber);
    if (place == null) {
      throw Request.bad("the tree has no such node");
    }
    return place;
  }

  /** Returns the node as it is now. */
  Node reread(Node node) throws Failure {
    if (node.kind == Node.Kind.TOAST) {
      if (events.toast() != node) {
        throw gone();
      }
      return node;
    }
    return asNow(node, rereadView(node.id));
  }

  private Node asNow(Node node, AccessibilityNodeInfo view) throws Failure {
    if (node.kind == Node.Kind.VIEW) {
      boolean shown =
          view.isVisibleToUser()
              || Cover.of(view.getWindowId(), Windows.read(automation)).shows(view);
      return Node.ofView(view, node.index, shown);
    }
    List<Node> links = Links.of(view, automation);
    if (links == null || node.index >= links.size()) {
      throw gone();
    }
    return links.get(node.index);
  }

  AccessibilityNodeInfo rereadView(NodeId id) throws Failure {
    AccessibilityNodeInfo view = automation.reread(id);
    if (view == null) {
      throw gone();
    }
    return view;
  }

  /** Fails as stale unless the node, and the windows around it, are as its tree has them. */
  void checkUnchanged(Tree.Place place) throws Failure, InterruptedException {
    Node node = place.node();
    TimeUnit.NANOSECONDS.sleep(node.readAtNanos + STILL_NANOS - System.nanoTime());
    List<Node> words = wordsInside(place);
    Batches batches = new Batches(automation, events);
    // One query for them all, if they fit.
    if (!words.isEmpty() && place.descendants().size() < Batches.SIZE && !batches.fetch(node.id)) {
      throw gone();
    }
    checkLooksTheSame(node, batches, "the node has moved or changed");
    for (Node inside : words) {
      checkLooksTheSame(inside, batches, "the node's content has moved or changed");
    }
    if (!Windows.summary(Windows.read(automation)).equals(place.tree().windows)) {
      throw new Failure(Code.STALE, "the windows have changed");
    }
  }

  // A recycled row is the same view in the same place. Only the words inside it differ.
  private static List<Node> wordsInside(Tree.Place place) {
    List<Node> words = new ArrayList<>();
    int wanted = place.node().hasWords ? 0 : DESCENDANTS_COMPARED;
    for (Tree.Place inside : place.descendants()) {
      if (inside.node().hasWords && words.size() < wanted) {
        words.add(inside.node());
      }
    }
    return words;
  }

  private void checkLooksTheSame(Node node, Batches batches, String otherwise) throws Failure {
    AccessibilityNodeInfo view = batches.get(node.id);
    if (!(view == null ? reread(node) : asNow(node, view)).looksLike(node)) {
      throw new Failure(Code.STALE, otherwise);
    }
  }

  private static Failure gone() {
    return new Failure(Code.STALE, "the node is gone");
  }
}
