<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 256 nodes of 16 cores on one switch: 100 Gbit/s and 1 microsecond a link. -->
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-255" core="16" speed="1Gf"
           bw="12.5GBps" lat="1us" loopback_bw="50GBps" loopback_lat="0.1us"/>
</platform>
