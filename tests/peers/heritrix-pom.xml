<!-- Names the jars that scripts/install-peers.sh fetches. Nothing is built. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>hirsel</groupId>
  <artifactId>heritrix-peer</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.archive.heritrix</groupId>
      <artifactId>heritrix-engine</artifactId>
      <version>3.13.0</version>
      <exclusions>
        <exclusion><groupId>com.sleepycat</groupId><artifactId>je</artifactId></exclusion>
        <!-- The web interface's editor, whose versions are not pinned. -->
        <exclusion><groupId>org.webjars.npm</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <!-- Heritrix names 7.5.11, which only its maker's own repository has. -->
    <dependency>
      <groupId>com.sleepycat</groupId>
      <artifactId>je</artifactId>
      <version>18.3.12</version>
    </dependency>
    <!-- For its AMQP modules, which need only the next one besides. -->
    <dependency>
      <groupId>org.archive.heritrix</groupId>
      <artifactId>heritrix-contrib</artifactId>
      <version>3.13.0</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.rabbitmq</groupId>
      <artifactId>amqp-client</artifactId>
      <version>5.26.0</version>
    </dependency>
  </dependencies>
</project>
