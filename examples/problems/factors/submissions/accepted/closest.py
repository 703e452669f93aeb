import math

n = int(input())
factor = math.isqrt(n)
while n % factor:
    factor -= 1
print(factor, n // factor)
