#define TWICE(x) ((x) + (x))
#define GETTER(name) int name() { return 7; }

namespace depot {
struct Tray {
  Tray() {}
  int fill(int more) const {
    auto later = [] { return 2; };
    return TWICE(more);
  }
  int drain() { return 0; }
};

template <class T> T same(T value) {
  return value;
}
}

GETTER(made)

static int lift(void) {
  return 1;
}

extern "C" int lower(void)
{
  return depot::same(0.5);
}

int main(int count, char **) {
  if (count > 5) {
    return lower();
  }
  return depot::Tray().fill(lift()) - depot::same(2);
}
