package depot;

import java.util.function.IntSupplier;

public class Tray {
  enum Side { LEFT, RIGHT }

  record Size(int width) {}

  static class Lid {
    private int turns = 1;

    Lid() {
      turns++;
    }

    int fill() {
      return turns;
    }
  }

  private int level = 1;

  public Tray() {
    level++;
  }

  public int fill() {
    IntSupplier later = () -> level;
    return level;
  }

  public int fill(int more) {
    return level + more;
  }

  public int drain() {
    return 0;
  }

  public int spill() {
    return refuse();
  }

  int refuse() {
    throw new IllegalStateException();
  }

  public static void main(String[] arguments) {
    Tray tray = new Tray();
    tray.fill();
    try {
      tray.spill();
    } catch (IllegalStateException expected) {
      System.out.println(new Size(1).toString() + Side.LEFT);
    }
  }
}
