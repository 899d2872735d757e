function fill() {
  return 1;
}

function drain(all) {
  return all ? 0 : 1;
}

module.exports = { fill, drain };
