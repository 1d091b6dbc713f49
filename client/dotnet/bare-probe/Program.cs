// As ../probe, but without Grpc.Net.Client, so that the cases run where NuGet is out of reach.
using System;
using System.Threading.Tasks;
using Uiwire;

BareClient client;
try
{
    client = new(Environment.GetEnvironmentVariable("UIWIRE_ADDRESS")!, Credentials.FromEnvironment());
}
catch (ArgumentException error)
{
    Console.WriteLine($"refused {error.Message}");
    return;
}
while (true)
{
    var call = args[0] == "watch" ? client.Call("WatchDevices", () => Console.WriteLine("open")) : client.Call("ListDevices");
    Console.WriteLine((await call).Code);
    if (args[0] != "poll") return;
    await Task.Delay(100);
}
