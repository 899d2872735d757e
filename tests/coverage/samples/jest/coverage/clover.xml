<?xml version="1.0" encoding="UTF-8"?>
<coverage generated="1798609000585" clover="3.2.0">
  <project timestamp="1798609000585" name="All files">
    <metrics statements="3" coveredstatements="2" conditionals="2" coveredconditionals="0" methods="2" coveredmethods="1" elements="7" coveredelements="3" complexity="0" loc="3" ncloc="3" packages="1" files="1" classes="1"/>
    <file name="tray.js" path="/project/src/tray.js">
      <metrics statements="3" coveredstatements="2" conditionals="2" coveredconditionals="0" methods="2" coveredmethods="1"/>
      <line num="2" count="1" type="stmt"/>
      <line num="6" count="0" type="cond" truecount="0" falsecount="2"/>
      <line num="9" count="1" type="stmt"/>
    </file>
  </project>
</coverage>
