"""Reproduce the post's results. Needs: pip install cachetools==7.0.6"""
import functools, random, threading, time, timeit, weakref
import cachetools, cachetools.func
from cachetools import (Cache, FIFOCache, LFUCache, LRUCache, RRCache,
                        TLRUCache, TTLCache, cached)

print('cachetools', cachetools.__version__)

print('-- which inspections change the victim')
looks = {'in': lambda c: 'b' in c, 'keys': list, 'repr': repr, 'dict': dict,
         'items': lambda c: list(c.items()), 'values': lambda c: list(c.values()),
         'peek': lambda c: {k: Cache.__getitem__(c, k) for k in c}}
for name, look in looks.items():
    victims = []
    for c in LRUCache(3), TTLCache(3, 600):
        c.update(a=1, b=2, c=3)
        c['a']
        look(c)
        c['d'] = 4
        victims += set('abc') - set(c)
    print(name, 'LRU, TTL evict', victims)

print('-- hit rates, 100 slots, 3 seeds')
def zipf(rng, offset=0):
    weights = [1 / (i + 1) for i in range(2000)]
    return [offset + k for k in rng.choices(range(2000), weights, k=20000)]

traffic = {'stable': lambda r: (zipf(r), zipf(r)),
           'shifted': lambda r: (zipf(r), zipf(r, 10000)),
           'loop': lambda r: (range(101), list(range(101)) * 200)}
for name, make in traffic.items():
    for cls in LRUCache, LFUCache, FIFOCache, RRCache:
        rates = []
        for seed in range(3):
            random.seed(seed)
            warm, measured = make(random.Random(seed))
            f = cached(cls(100), info=True)(lambda x: x)
            for k in warm:
                f(k)
            before = f.cache_info().hits
            for k in measured:
                f(k)
            rates.append(100 * (f.cache_info().hits - before) / len(measured))
        print(name, cls.__name__, f'{min(rates):.1f}-{max(rates):.1f}%')

print('-- what frees an expired value')
class Value:
    pass

ops = {'get': lambda c: c.get(1), 'in': lambda c: 1 in c,
       'pop': lambda c: c.pop(1, None), 'len': len, 'repr': repr,
       'write': lambda c: c.update(x=1), 'expire': lambda c: c.expire()}
for name, op in ops.items():
    now = 0
    c = TTLCache(9, 10, timer=lambda: now)
    c[1] = Value()
    ref = weakref.ref(c[1])
    now = 11
    op(c)
    print(name, 'freed', ref() is None)
for expire_first in False, True:
    ms = []
    for _ in range(3):
        now = 0
        c = TTLCache(100000, 10, timer=lambda: now)
        c.update((k, k) for k in range(100000))
        now = 11
        if expire_first:
            c.expire()
        start = time.perf_counter()
        c[-1] = 1
        ms.append(round((time.perf_counter() - start) * 1000, 2))
    print('write after 100,000 expire; expire() first:', expire_first, ms, 'ms')

print('-- growing and refused writes')
for pop_first in False, True:
    grow, big = LRUCache(10, getsizeof=len), LRUCache(10, getsizeof=len)
    timed = TLRUCache(5, lambda k, v, t: t + (60 if v == 'old' else 0))
    grow.update(a='xxx', b='xxx', c='xxx')
    big['c'] = timed['c'] = 'old'
    if pop_first:
        for c in grow, big, timed:
            c.pop('c', None)
    grow['c'] = 'xxxx'
    timed['c'] = 'new'
    try:
        big['c'] = 'x' * 11
    except ValueError as e:
        print('pop first:', pop_first, list(grow), repr(e), big.get('c'), timed.get('c'))
f = cached(LRUCache(10, getsizeof=len), info=True)(lambda: 'x' * 11)
f(), f(), f()
print(f.cache_info())

print('-- 8 threads, one key, 100 ms function: (calls, seconds)')
for mode in 'succeeds', 'raises', 'returns error':
    for option, guard in ('lock', threading.Lock), ('condition', threading.Condition):
        results = []
        for _ in range(3):
            calls = []

            @cached(TTLCache(9, 60), **{option: guard()})
            def fetch():
                calls.append(1)
                time.sleep(0.1)
                if mode == 'raises':
                    raise OSError
                return OSError() if mode == 'returns error' else 1

            def worker():
                try:
                    fetch()
                except OSError:
                    pass

            threads = [threading.Thread(target=worker) for _ in range(8)]
            start = time.perf_counter()
            for t in threads:
                t.start()
            for t in threads:
                t.join()
            results.append((len(calls), round(time.perf_counter() - start, 2)))
        print(mode, option, results)

print('-- hit cost, 5 repeats of 200,000 calls')
for name, decorate in {'functools.lru_cache': functools.lru_cache(128),
                       'cached(LRUCache)': cached(LRUCache(128)),
                       'func.lru_cache': cachetools.func.lru_cache(128)}.items():
    f = decorate(lambda x: x)
    f(1)
    runs = timeit.repeat('f(1)', globals={'f': f}, number=200000, repeat=5)
    print(name, f'{min(runs) * 5:.2f}-{max(runs) * 5:.2f} us')
