import java.io.File;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** A NameNode and a DataNode on loopback. Takes the web port, and keeps its files in the current folder. */
public class MiniHdfs {
    public static void main(String[] arguments) throws Exception {
        HdfsConfiguration settings = new HdfsConfiguration();
        settings.set("dfs.blocksize", "4m");  // so that a small file has several
        settings.set("dfs.client.retry.window.base", "10");  // milliseconds between tries at a bad block
        settings.set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
        new MiniDFSCluster.Builder(settings, new File("dfs").getAbsoluteFile())
            .nameNodeHttpPort(Integer.parseInt(arguments[0]))
            .build()
            .waitClusterUp();
        new File("ready").createNewFile();
        Thread.currentThread().join();
    }
}
