import java.io.File;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;

/** A NameNode and a DataNode on loopback, in the current folder. Takes the web port, then any NAME=VALUE. */
public class MiniHdfs {
    public static void main(String[] arguments) throws Exception {
        HdfsConfiguration settings = new HdfsConfiguration();
        settings.set("dfs.blocksize", "4m");  // so that a small file has several
        settings.set("dfs.client.retry.window.base", "10");  // milliseconds between tries at a bad block
        settings.set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
        for (int i = 1; i < arguments.length; i++) {
            String[] setting = arguments[i].split("=", 2);
            settings.set(setting[0], setting[1]);
        }
        new MiniDFSCluster.Builder(settings, new File("dfs").getAbsoluteFile())
            .nameNodeHttpPort(Integer.parseInt(arguments[0]))
            .build()
            .waitClusterUp();
        new File("ready").createNewFile();
        Thread.currentThread().join();
    }
}
