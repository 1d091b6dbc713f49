// The client, as tests/clients/connections.py drives it.
using System;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Grpc.Core;
using Grpc.Net.Client;
using Uiwire;
using Uiwire.V1;

GrpcChannel channel;
try
{
    channel = UiwireClient.Connect();
}
catch (ArgumentException error)
{
    Console.WriteLine($"refused {error.Message}");
    return;
}
var devices = new DeviceService.DeviceServiceClient(channel);
while (true)
{
    var code = StatusCode.OK;
    try
    {
        if (args[0] == "watch") await Watch();
        else await devices.ListDevicesAsync(new ListDevicesRequest());
    }
    catch (RpcException error)
    {
        code = error.StatusCode;
    }
    Console.WriteLine(Regex.Replace(code.ToString(), "(?<=[a-z])(?=[A-Z])", "_").ToUpperInvariant());
    if (args[0] != "poll") return;
    await Task.Delay(100);
}

async Task Watch()
{
    using var call = devices.WatchDevices(new WatchDevicesRequest());
    for (var events = 0; await call.ResponseStream.MoveNext(CancellationToken.None); events++)
    {
        if (events == 0) Console.WriteLine("open");
    }
}
