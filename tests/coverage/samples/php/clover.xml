<?xml version="1.0" encoding="UTF-8"?>
<coverage generated="1798608588">
  <project timestamp="1798608588">
    <file name="/project/src/Tray.php">
      <class name="Depot\Tray" namespace="global">
        <metrics complexity="5" methods="4" coveredmethods="1" conditionals="0" coveredconditionals="0" statements="7" coveredstatements="4" elements="11" coveredelements="5"/>
      </class>
      <line num="6" type="method" name="__construct" visibility="public" complexity="1" crap="1" count="1"/>
      <line num="8" type="stmt" count="1"/>
      <line num="10" type="method" name="fill" visibility="public" complexity="1" crap="1.02" count="1"/>
      <line num="12" type="stmt" count="1"/>
      <line num="13" type="stmt" count="0"/>
      <line num="14" type="stmt" count="1"/>
      <line num="15" type="stmt" count="1"/>
      <line num="18" type="method" name="drain" visibility="public" complexity="1" crap="2" count="0"/>
      <line num="20" type="stmt" count="0"/>
      <line num="29" type="method" name="idle" visibility="public" complexity="1" crap="2" count="0"/>
      <line num="31" type="stmt" count="0"/>
      <line num="36" type="stmt" count="1"/>
      <line num="41" type="stmt" count="0"/>
      <metrics loc="43" ncloc="42" classes="1" methods="4" coveredmethods="1" conditionals="0" coveredconditionals="0" statements="9" coveredstatements="5" elements="13" coveredelements="6"/>
    </file>
    <metrics files="1" loc="43" ncloc="42" classes="1" methods="4" coveredmethods="1" conditionals="0" coveredconditionals="0" statements="9" coveredstatements="5" elements="13" coveredelements="6"/>
  </project>
</coverage>
